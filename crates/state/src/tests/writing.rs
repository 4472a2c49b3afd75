use std::path::Path;

use super::*;
use crate::memory::{Loss, MemoryDisk, STATE_PATH};

#[tokio::test]
async fn a_run_that_changes_nothing_leaves_the_state_alone() {
    let disk = MemoryDisk::new();
    disk.put(STATE_PATH, STATE.into());
    let writer = begun(&disk.storage()).await;
    writer.record(vec![Edit::SetOutputs(sample().outputs)], None).await.unwrap();
    writer.close().await.unwrap();
    assert_eq!(disk.names_beside(Path::new("")).unwrap(), [STATE_PATH]);
    assert_eq!(disk.read(STATE_PATH.as_ref()).unwrap().unwrap(), STATE.as_bytes());
}

#[tokio::test]
async fn each_round_saves_the_next_serial_of_one_lineage() {
    let storage = MemoryDisk::new().storage();
    let writer = begun(&storage).await;
    create(&writer, 0).await.unwrap();
    writer.finish().await.unwrap();
    let first = stored(&storage).await;
    writer.begin(&sample()).await.unwrap();
    writer.finish().await.unwrap();
    let second = stored(&storage).await;
    assert_eq!((first.serial, second.serial, writer.state().serial), (1, 2, 2));
    assert!(first.lineage == second.lineage && !first.lineage.is_empty() && second.edits_to(&sample()).is_empty());
}

#[tokio::test]
async fn a_create_without_a_result_is_handed_on_until_it_is_dismissed() {
    let storage = MemoryDisk::new().storage();
    let writer = begun(&storage).await;
    let id = writer.intend(creation(0)).await.unwrap();
    writer.close().await.unwrap();
    for index in 1..3 {
        let writer = begun(&storage).await;
        assert_eq!(writer.interrupted(), [InterruptedCreate::of(id, &creation(0)).unwrap()]);
        create(&writer, index).await.unwrap();
        writer.close().await.unwrap();
    }
    let writer = begun(&storage).await;
    writer.dismiss(vec![id]).await.unwrap();
    writer.close().await.unwrap();
    assert!(storage.read().await.unwrap().interrupted.is_empty());
}

#[tokio::test]
async fn on_a_full_disk_nothing_starts_whose_result_could_not_be_kept() {
    let disk = MemoryDisk::new();
    disk.put(STATE_PATH, STATE.into());
    disk.set_capacity(Some(70_000));
    let writer = begun(&disk.storage()).await;
    let mut started = Vec::new();
    let refusal = loop {
        match writer.intend(creation(started.len())).await {
            Ok(id) => started.push(id),
            Err(error) => break error,
        }
    };
    assert!(refusal.to_string().contains("space") && !writer.is_healthy() && started.len() > 5);
    disk.set_capacity(Some(0));
    for (index, id) in started.iter().enumerate() {
        writer.record(vec![put(numbered(index), &"x".repeat(3000))], Some(*id)).await.unwrap();
    }
    assert!(matches!(writer.close().await, Err(StateError::Unsaved { lost, .. }) if lost.is_empty()));
    assert_eq!(stored(&disk.storage()).await.encode(), STATE.as_bytes());

    let (writer, warnings) = disk.storage().open(lock()).await.unwrap();
    assert!(warnings.to_string().contains("space") && writer.begin(&writer.state()).await.is_err());
    disk.set_capacity(None);
    writer.begin(&writer.state()).await.unwrap();
    assert_eq!(stored(&disk.storage()).await.instances().len(), sample().instances().len() + started.len());
}

#[tokio::test]
async fn a_result_that_fits_nowhere_is_named() {
    let disk = MemoryDisk::new();
    let writer = begun(&disk.storage()).await;
    disk.set_capacity(Some(0));
    assert!(writer.record(vec![put(numbered(0), "vpc-0")], None).await.is_err());
    assert!(
        matches!(writer.close().await, Err(StateError::Unsaved { lost, .. }) if lost == [r#"aws_vpc.many[0] (id "vpc-0")"#])
    );
}

/// The manual promises it, and the other tests shorten the interval.
#[test]
fn a_remote_state_is_due_every_two_seconds() {
    assert_eq!(MemoryDisk::new().remote_storage().interval, Duration::from_secs(2));
}

#[tokio::test]
async fn a_remote_state_is_saved_during_the_run_and_a_refusal_loses_nothing() {
    let disk = MemoryDisk::new();
    let storage = disk.remote_storage().saving_every(OFTEN);
    let writer = begun(&storage).await;
    create(&writer, 0).await.unwrap();
    until(async || !stored(&storage).await.is_empty()).await;

    let running = writer.intend(creation(2)).await.unwrap();
    disk.remote(|remote| remote.refuses_state = true);
    create(&writer, 1).await.unwrap();
    until(async || !writer.is_healthy()).await;
    assert!(writer.intend(creation(3)).await.is_err());
    writer.record(vec![put(numbered(2), "vpc-2")], Some(running)).await.unwrap();
    assert!(matches!(writer.close().await, Err(StateError::Unsaved { .. })));

    disk.remote(|remote| remote.refuses_state = false);
    let storage = disk.restart(Loss::Everything).remote_storage();
    storage.open(lock()).await.unwrap();
    assert_eq!(stored(&storage).await.instances().len(), 3);
}

#[tokio::test]
async fn without_a_lock_a_run_neither_takes_a_live_journal_nor_overwrites_a_newer_state() {
    let storage = MemoryDisk::new().remote_storage();
    let first = begun(&storage).await;
    create(&first, 0).await.unwrap();
    let (second, _) = storage.open(lock()).await.unwrap();
    assert!(matches!(second.begin(&second.state()).await, Err(StateError::Contested { .. })));
    create(&first, 1).await.unwrap();
    first.close().await.unwrap();
    assert!(matches!(second.begin(&second.state()).await, Err(StateError::Contested { .. })));
    assert_eq!(stored(&storage).await.instances().len(), 2);
}

#[tokio::test]
async fn the_bytes_written_are_linear_however_long_a_run_takes() {
    let bytes_for = async |count| {
        let disk = MemoryDisk::new();
        let writer = begun(&disk.storage().saving_every(Duration::ZERO)).await;
        for index in 0..count {
            create(&writer, index).await.unwrap();
            tokio::time::sleep(OFTEN).await;
        }
        writer.close().await.unwrap();
        (disk.bytes_written(), writer.state().encode().len() as u64)
    };
    for count in [100, 400] {
        let (written, size) = bytes_for(count).await;
        assert!(written < 30 * size, "{written} bytes for a state of {size}");
    }
}
