//! `config.toml`, in trommel's home folder.
