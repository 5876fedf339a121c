use wasi::keyvalue::{atomics, batch, store};
use wasi::logging::logging::{Level, log};

fn text(error: impl std::fmt::Debug) -> String {
    format!("{error:?}")
}

impl Guest for Plugin {
    fn greet() -> Result<String, String> {
        log(Level::Warn, "greet", "about to greet");
        wasi::config::store::get("greeting").map_err(text)?.ok_or("no greeting".into())
    }

    fn visit() -> Result<u64, String> {
        atomics::increment(&store::open("").map_err(text)?, "visits", 1).map_err(text)
    }

    fn keep(key: String, value: Vec<u8>, times: u32) -> Result<Vec<String>, String> {
        let (bucket, value) = (store::open("kept").map_err(text)?, value.repeat(times as usize));
        let pair = [("spare".to_owned(), vec![1]), (key.clone(), value.clone())];
        batch::set_many(&bucket, &pair).map_err(text)?;
        bucket.delete("spare").map_err(text)?;
        assert_eq!(bucket.get(&key).map_err(text)?, Some(value));
        Ok(bucket.list_keys(None).map_err(text)?.keys)
    }
}
