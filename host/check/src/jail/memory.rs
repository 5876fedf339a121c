//! Watches the memory of a tree of processes. The kernel limits only each by itself.

use std::fs;
use std::time::Duration;

const INTERVAL: Duration = Duration::from_millis(50);

/// Returns once `root` and its descendants hold more than `limit` bytes.
pub(super) async fn exceeded(root: u32, limit: u64) {
    loop {
        tokio::time::sleep(INTERVAL).await;
        let total = move || tree(root).into_iter().filter_map(held).sum::<u64>();
        if tokio::task::spawn_blocking(total).await.is_ok_and(|total| total > limit) {
            return;
        }
    }
}

fn tree(root: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let mut others: Vec<_> = ids.filter_map(|id| Some((id, parent(id)?))).collect();
    let (mut tree, mut visited) = (vec![root], 0);
    while let Some(&next) = tree.get(visited) {
        tree.extend(others.extract_if(.., |(_, parent)| *parent == next).map(|(id, _)| id));
        visited += 1;
    }
    tree
}

fn parent(id: u32) -> Option<u32> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    // It follows the name, which may hold anything, and the state.
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

/// What it holds that no file backs. Pages that processes share are split between them.
fn held(id: u32) -> Option<u64> {
    let read = |file| fs::read(format!("/proc/{id}/{file}"));
    // The first is exact, but closed to the root of most containers.
    let figures = read("smaps_rollup").or_else(|_| read("status")).ok()?;
    let kilobytes = |line: &str| {
        let (name, size) = line.strip_suffix(" kB")?.split_once(':')?;
        let counts = matches!(name, "Pss_Anon" | "Pss_Shmem" | "RssAnon" | "RssShmem");
        size.trim().parse::<u64>().ok().filter(|_| counts)
    };
    Some(String::from_utf8_lossy(&figures).lines().filter_map(kilobytes).sum::<u64>() * 1024)
}
