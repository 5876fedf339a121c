pub mod toolbox;
