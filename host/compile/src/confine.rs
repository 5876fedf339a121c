//! Runs a compiler on text that is not trusted.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result};
use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
const DEFAULT_MEMORY: u64 = 2 << 30;
/// Of each stream. The rest is read and dropped.
const MAX_OUTPUT: u64 = 8 << 20;

/// A program that runs in a scratch folder with an empty environment, a timeout and a memory limit.
///
/// Where Landlock is available it can write only to that folder, read only system libraries and
/// what [`read`](Self::read) adds, and make no TCP connection.
pub struct Confined {
    command: Command,
    scratch: PathBuf,
    readable: Vec<PathBuf>,
    timeout: Duration,
    memory: u64,
}

/// How a [`Confined`] program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By itself, with this code.
    Exited(i32),
    /// By a signal, which is how running out of memory or stack shows.
    Killed,
    TimedOut,
}

/// What a [`Confined`] program did.
#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

impl Confined {
    /// `program`, an absolute path, with `scratch` as its working and temporary folder.
    pub fn new(program: impl AsRef<Path>, scratch: &Path) -> Self {
        let mut command = Command::new(program.as_ref());
        command.current_dir(scratch).env_clear().env("TMPDIR", scratch);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self {
            command,
            scratch: scratch.to_owned(),
            readable: vec![program.as_ref().to_owned()],
            timeout: DEFAULT_TIMEOUT,
            memory: DEFAULT_MEMORY,
        }
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Lets it read and execute a file, or everything in a folder.
    pub fn read(mut self, path: impl Into<PathBuf>) -> Self {
        self.readable.push(path.into());
        self
    }

    /// Replaces the default of two minutes.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Replaces the default of 2 GiB.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Runs it to its end. What it started ends with it, also if the future is dropped.
    pub async fn run(mut self) -> Result<Finished> {
        let program = self.command.as_std().get_program().display().to_string();
        #[cfg(target_os = "linux")]
        linux::restrict(&mut self.command, &self.scratch, &self.readable, self.memory)?;
        let mut command = CommandWrap::from(self.command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let child = command.wrap(KillOnDrop).spawn();
        let Group(child) = &mut Group(child.with_context(|| format!("cannot run `{program}`"))?);

        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let (out, err) = (child.stdout().take(), child.stderr().take());
        let work = async {
            tokio::try_join!(child.wait(), drain(out, &mut stdout), drain(err, &mut stderr))
        };
        let ending = match tokio::time::timeout(self.timeout, work).await {
            Ok(done) => done?.0.code().map_or(Ending::Killed, Ending::Exited),
            Err(_) => Ending::TimedOut,
        };
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(Finished { ending, stdout: text(&stdout), stderr: text(&stderr) })
    }
}

/// Kills the whole process group when dropped, where tokio would kill only its leader.
struct Group(Box<dyn ChildWrapper>);

impl Drop for Group {
    fn drop(&mut self) {
        // This fails only if they have all ended.
        let _ = self.0.start_kill();
    }
}

async fn drain(stream: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) -> std::io::Result<()> {
    let Some(mut stream) = stream else { return Ok(()) };
    (&mut stream).take(MAX_OUTPUT).read_to_end(kept).await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.map(drop)
}

/// Whether this system can keep a [`Confined`] program away from the user's files.
pub fn files_are_confined() -> bool {
    #[cfg(target_os = "linux")]
    return linux::has_landlock();
    #[cfg(not(target_os = "linux"))]
    false
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io;
    use std::path::{Path, PathBuf};

    use anyhow::Result;
    use landlock::{
        ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
        RulesetCreatedAttr, Scope, path_beneath_rules,
    };
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    use tokio::process::Command;

    /// Older kernels enforce as much of it as they can.
    const LANDLOCK: ABI = ABI::V6;
    /// What a dynamically linked program needs. Not all of `/usr`, where projects also live.
    const SYSTEM: [&str; 9] = [
        "/dev/urandom",
        "/etc/ld.so.cache",
        "/lib",
        "/lib64",
        "/nix/store",
        "/sys/devices/system/cpu",
        "/usr/lib",
        "/usr/lib64",
        "/usr/local/lib",
    ];
    /// Ends a compiler that outlives a killed trommel, and with it the timeout.
    const MAX_CPU_SECONDS: u64 = 600;

    pub(super) fn has_landlock() -> bool {
        let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        strict.handle_access(AccessFs::from_all(ABI::V1)).and_then(Ruleset::create).is_ok()
    }

    #[expect(unsafe_code, reason = "limits can only be set between fork and exec")]
    pub(super) fn restrict(
        command: &mut Command,
        scratch: &Path,
        readable: &[PathBuf],
        memory: u64,
    ) -> Result<()> {
        let readable = readable.iter().map(PathBuf::as_path).chain(SYSTEM.map(Path::new));
        let writable = [scratch, Path::new("/dev/null")];
        let ruleset = Ruleset::default()
            .handle_access(AccessFs::from_all(LANDLOCK))?
            .handle_access(AccessNet::from_all(LANDLOCK))?
            .scope(Scope::from_all(LANDLOCK))?
            .create()?
            .add_rules(path_beneath_rules(readable, AccessFs::from_read(LANDLOCK)))?
            .add_rules(path_beneath_rules(writable, AccessFs::from_all(LANDLOCK)))?;
        let mut ruleset = Some(ruleset);
        let in_child = move || {
            // Not the address space, of which WebAssembly runtimes reserve far more than they use.
            lower(Resource::Data, memory)?;
            lower(Resource::Cpu, MAX_CPU_SECONDS)?;
            lower(Resource::Core, 0)?;
            let restricted = ruleset.take().is_some_and(|ruleset| ruleset.restrict_self().is_ok());
            if restricted { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
        };
        // SAFETY: the closure only makes system calls; it neither allocates nor takes a lock.
        unsafe { command.pre_exec(in_child) };
        Ok(())
    }

    fn lower(resource: Resource, to: u64) -> io::Result<()> {
        let limit = Some(getrlimit(resource).current.map_or(to, |current| current.min(to)));
        Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
    }
}
