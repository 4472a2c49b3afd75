//! The local store on the real file system.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::*;

fn storage_in(folder: &Path) -> Storage {
    Storage::local(Arc::new(SystemDisk), LocalPaths::new(folder.join("app.tfstate")))
}

fn files_in(folder: &Path) -> Vec<(String, u32)> {
    let entries = std::fs::read_dir(folder).unwrap().map(Result::unwrap);
    let describe =
        |entry: std::fs::DirEntry| (entry.file_name().into_string().unwrap(), entry.metadata().unwrap().mode() & 0o777);
    let mut files: Vec<_> = entries.map(describe).collect();
    files.sort();
    files
}

#[tokio::test]
async fn the_lock_outlasts_a_write_names_its_holder_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    storage_in(folder.path()).open(lock()).await.unwrap().0.close().await.unwrap();
    assert_eq!(files_in(folder.path()), []);

    let (writer, _) = storage_in(folder.path()).open(lock()).await.unwrap();
    writer.replace(sample()).await.unwrap();
    let refusal = storage_in(folder.path()).open(lock()).await.err().unwrap();
    assert!(matches!(refusal, StateError::Locked { holder: Some(holder), .. } if holder.who == "me"));

    let (patient, storage) =
        (lock().map(|lock| LockRequest { timeout: Duration::from_secs(60), ..lock }), storage_in(folder.path()));
    let (waited, closed) = tokio::join!(storage.open(patient), writer.close());
    assert!(closed.is_ok() && waited.unwrap().0.state().edits_to(&sample()).is_empty());
}

#[tokio::test]
async fn every_file_is_private_and_the_backup_is_the_state_before_the_run() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("not/yet");
    let (writer, _) = storage_in(&folder).open(None).await.unwrap();
    writer.overwrite(sample()).await.unwrap();

    let writer = begun(&storage_in(&folder)).await;
    writer.intend(creation(0)).await.unwrap();
    for smaller in [sample().edits_to(&State::default()), vec![put(numbered(1), "vpc-1")]] {
        writer.record(smaller, None).await.unwrap();
        writer.begin(&writer.state()).await.unwrap();
    }
    let names = [
        ".app.tfstate.lock.info",
        "app.tfstate",
        "app.tfstate.backup",
        "app.tfstate.interrupted",
        "app.tfstate.journal",
    ];
    assert_eq!(files_in(&folder), names.map(|name| (name.to_owned(), 0o600)));
    assert_eq!(std::fs::read_to_string(folder.join("app.tfstate.backup")).unwrap(), STATE);
    assert_eq!(std::fs::read(folder.join("app.tfstate")).unwrap(), writer.state().encode());
}
