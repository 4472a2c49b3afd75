mod crashes;
mod files;
mod format;
mod handover;
mod lost_disk;
mod recovery;
mod remote;
mod writing;

use std::sync::Arc;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use terrane_address::AbsResourceInstance;

use crate::*;

const STATE: &str = include_str!("../fixtures/format-4.json");

/// Often enough for snapshots to fall among the results of a short run.
const OFTEN: Duration = Duration::from_millis(1);

fn sample() -> State {
    State::decode(STATE.as_bytes()).unwrap()
}

fn address(text: &str) -> AbsResourceInstance {
    text.parse().unwrap()
}

fn numbered(index: usize) -> AbsResourceInstance {
    address(&format!("aws_vpc.many[{index}]"))
}

fn put(address: AbsResourceInstance, id: &str) -> Edit {
    let object = Arc::new(StoredObject::new(0, RawJson::new(format!(r#"{{"id":"{id}"}}"#)).unwrap()));
    let provider = r#"provider["registry.terraform.io/hashicorp/aws"]"#.parse().unwrap();
    Edit::Put { address, provider, deposed: None, object }
}

fn creation(index: usize) -> Intent {
    Intent {
        address: numbered(index),
        operation: Operation::Create(PriorLookup::MissingSomewhere(Sought::Id(format!("vpc-{index}")))),
    }
}

async fn create(writer: &StateWriter, index: usize) -> Result<(), StateError> {
    let id = writer.intend(creation(index)).await?;
    writer.record(vec![put(numbered(index), &format!("vpc-{index}"))], Some(id)).await
}

fn lock() -> Option<LockRequest> {
    Some(LockRequest { info: LockInfo::new("test", "me".into()), timeout: Duration::ZERO, stop: Default::default() })
}

async fn begun(storage: &Storage) -> StateWriter {
    let (writer, _) = storage.open(lock()).await.unwrap();
    writer.begin(&writer.state()).await.unwrap();
    writer
}

/// What another program would see.
async fn stored(storage: &Storage) -> State {
    storage.store().read().await.unwrap().map(|bytes| State::decode(&bytes).unwrap()).unwrap_or_default()
}

async fn until(mut is_so: impl AsyncFnMut() -> bool) {
    let waiting = async {
        while !is_so().await {
            tokio::time::sleep(OFTEN).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), waiting).await.unwrap();
}

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// The text with a few stretches replaced by other bytes.
fn damaged(text: &'static str) -> impl Strategy<Value = Vec<u8>> {
    let filling = prop_oneof![
        "(null|-1|1e999|\"\"|\\[\\]|\\{\\}|[0-9a-z\",:\n]{0,2})".prop_map(String::into_bytes),
        prop::collection::vec(any::<u8>(), 0..3),
    ];
    prop::collection::vec((any::<Index>(), 0..6_usize, filling), 1..3).prop_map(move |cuts| {
        let mut bytes = text.as_bytes().to_vec();
        for (place, length, filling) in cuts {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), filling);
        }
        bytes
    })
}
