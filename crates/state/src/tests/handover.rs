//! A move between two states, cut short at every write.

use super::*;
use crate::memory::{Loss, MemoryDisk};

fn handover() -> Handover {
    Handover {
        destination: "s3://states/network".into(),
        moves: vec![(numbered(0), address("module.network.aws_vpc.this"))],
    }
}

/// The old and the new. At most one is remote.
fn storages(disk: &MemoryDisk, remote: Option<usize>) -> [Storage; 2] {
    let local = |index| Storage::local(Arc::new(disk.clone()), LocalPaths::new(format!("{index}.tfstate").into()));
    [0, 1].map(|index| if remote == Some(index) { disk.remote_storage() } else { local(index) })
}

async fn carry_out([old, new]: &[Storage; 2]) -> Result<(), StateError> {
    let (old, new) = (old.open(lock()).await?.0, new.open(lock()).await?.0);
    let mut arrived = new.state();
    arrived.apply(put(handover().moves[0].1.clone(), "vpc-0"));
    old.hand_over(&handover(), &new, arrived).await?;
    old.close().await.and(new.close().await)
}

async fn ids(storage: &Storage) -> Vec<String> {
    let state = storage.read().await.unwrap().state.unwrap_or_default();
    state.instances().values().filter_map(|instance| instance.current.as_ref()?.id()).collect()
}

async fn record(storage: &Storage) -> Option<Handover> {
    storage.open(None).await.unwrap().0.handover().await.unwrap()
}

#[tokio::test]
async fn a_crash_at_any_write_leaves_the_object_in_one_state_or_in_both_with_a_record() {
    for remote in [None, Some(0), Some(1)] {
        let mut times_in_both = 0;
        for steps in 0.. {
            let disk = MemoryDisk::new();
            for (storage, indexes) in storages(&disk, remote).iter().zip([0..2, 2..3]) {
                let writer = begun(storage).await;
                for index in indexes {
                    create(&writer, index).await.unwrap();
                }
                writer.close().await.unwrap();
            }
            disk.crash_after(steps);
            let outcome = carry_out(&storages(&disk, remote)).await;
            if !disk.has_crashed() {
                outcome.unwrap();
                break;
            }
            // What comes back from one crash shares its remote store with the others, so each is looked at before any is mended.
            let restarts =
                [Loss::Nothing, Loss::Everything, Loss::Some(steps)].map(|loss| storages(&disk.restart(loss), remote));
            for [old, new] in &restarts {
                let [is_in_old, is_in_new] =
                    [ids(old).await, ids(new).await].map(|ids| ids.contains(&"vpc-0".to_owned()));
                assert!(is_in_old || is_in_new, "lost after {steps} steps");
                if is_in_old && is_in_new {
                    assert_eq!(record(old).await, Some(handover()), "after {steps} steps");
                    times_in_both += 1;
                }
            }
            for both in &restarts {
                carry_out(both).await.unwrap();
                assert_eq!(
                    (ids(&both[0]).await, ids(&both[1]).await),
                    (vec!["vpc-1".into()], vec!["vpc-2".into(), "vpc-0".into()])
                );
                assert_eq!(record(&both[0]).await, None);
            }
        }
        assert!(times_in_both > 0);
    }
}

#[tokio::test]
async fn a_record_of_format_1_is_read_and_a_later_one_is_refused() {
    let (disk, sample) = (MemoryDisk::new(), include_str!("../../fixtures/handover-1.json"));
    disk.put("terraform.tfstate.handover", sample.into());
    assert_eq!(record(&disk.storage()).await, Some(handover()));
    disk.put("terraform.tfstate.handover", sample.replace(": 1,", ": 2,").into());
    assert!(disk.storage().open(None).await.unwrap().0.handover().await.is_err());
}
