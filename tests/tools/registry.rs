//! Pushing and pulling, against the reference registry on loopback.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::json;

use super::{Observed, constant};
use crate::support::{CommandExt, Project, Ran};

/// `ada`, with the password `open-sesame`.
const USERS: &str = "ada:$2y$04$TgJdrEzOhOw7YfdNzJ4lk.fT3HonHuRIMQp34ppBXpXezaOcagckW";
const LOGIN: &str = "YWRhOm9wZW4tc2VzYW1l";

struct Registry {
    host: String,
    server: Child,
    files: Project,
}

impl Registry {
    fn start() -> Self {
        let host = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let files = Project::new();
        let settings = json!({
            "version": "0.1",
            "http": { "addr": host },
            "storage": { "filesystem": { "rootdirectory": files.path("data") } },
            "auth": { "htpasswd": { "realm": "test", "path": files.path("users") } },
        });
        files.write("users", USERS).write("registry.yml", settings.to_string());
        files.write(
            "docker/config.json",
            json!({ "auths": { &host: { "auth": LOGIN } } }).to_string(),
        );
        let mut server = Command::new("docker-registry");
        server
            .arg("serve")
            .arg(files.path("registry.yml"))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut registry =
            Self { server: server.spawn().expect("`scripts/cargo test` installs it"), host, files };
        while TcpStream::connect(&registry.host).is_err() {
            assert!(registry.server.try_wait().unwrap().is_none(), "the registry did not start");
            std::thread::sleep(Duration::from_millis(20));
        }
        registry
    }

    fn run(&self, project: &Project, arguments: &str) -> Ran {
        let mut command = project.command(&arguments.replace("HOST", &self.host));
        command.env("DOCKER_CONFIG", self.files.path("docker")).ran()
    }

    /// Gives the digest.
    fn publish(&self, number: u32) -> String {
        let author = Project::new();
        author
            .write("lucky.wasm", constant("lucky", number))
            .write("lucky.grants.toml", "store = true");
        author.run("tools add lucky.wasm").exits(0);
        self.run(&author, "tools push lucky oci://HOST/acme/lucky:1").exits(0).stdout.trim().into()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

#[test]
fn a_plugin_is_pushed_pulled_into_an_empty_home_and_updated_without_its_grants() {
    let (registry, user) = (Registry::start(), Project::new());
    let first = registry.publish(1);
    let pulled = registry.run(&user, "tools add oci://HOST/acme/lucky:1").exits(0);
    pulled.says(&first).says("asks for --allow-store");
    user.run("tools").prints("no grants");
    user.run("tools grant lucky --allow-http a.test").exits(0);
    registry.run(&user, "tools update").exits(0).says("up to date");

    registry.publish(2);
    assert_eq!(user.run("call lucky").data(), 1);
    registry.run(&user, "tools update lucky").exits(0).says("lost its grants");
    assert_eq!(user.run("call lucky").data(), 2);
    let listed = user.run("tools --json").json();
    assert!(listed.as_array().unwrap().iter().all(|tool| tool["grants"] == json!({})), "{listed}");

    registry.run(&user, &format!("tools add oci://HOST/acme/lucky@{first} --name old")).exits(0);
    registry.run(&user, "tools update old").exits(0).says("up to date");
    assert_eq!(user.run("call old_lucky").data(), 1);
}

#[test]
fn a_missing_login_a_missing_tag_and_a_changed_blob_are_each_named() {
    let (registry, user) = (Registry::start(), Project::new());
    registry.publish(1);
    let mut anonymous = user.command(&format!("tools add oci://{}/acme/lucky:1", registry.host));
    anonymous.env("DOCKER_CONFIG", user.path("none")).ran().exits(1).says("docker login");
    registry.run(&user, "tools add oci://HOST/acme/lucky:2").exits(1).says("unknown");

    for blob in registry.files.files_with("trommel:grants") {
        let mut bytes = fs::read(&blob).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(blob, bytes).unwrap();
    }
    registry.run(&user, "tools add oci://HOST/acme/lucky:1").exits(1).says("digest");
    assert!(!user.home().join("tools/lucky.wasm").exists());
}
