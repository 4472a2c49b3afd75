use std::sync::Arc;

use async_trait::async_trait;
use terrane_provider::{BuiltinFactory, ChangeKind, MoveRequest, RemoteStates, Stored, call_function, read_data};

use super::operations::Subject;
use super::*;

struct OneState;

#[async_trait]
impl RemoteStates for OneState {
    fn validate(&self, backend: &str, _: &Value) -> Result<(), String> {
        (backend == "local").then_some(()).ok_or_else(|| "No such backend.".into())
    }

    async fn outputs(
        &self,
        _: &str,
        _: &str,
        _: &Value,
        workspace: &str,
    ) -> Result<Option<Vec<(String, Value)>>, String> {
        Ok((workspace == "default").then(|| vec![("a".into(), Value::int(1))]))
    }
}

fn data() -> Subject {
    Subject { provider: Arc::new(BuiltinFactory::new(Arc::new(OneState))), type_name: "terraform_data" }
}

#[tokio::test]
async fn terraform_data_copies_its_input_and_is_replaced_by_its_triggers() {
    let prior = data().create("input = [1]; triggers_replace = 1").await;
    assert_eq!(at(&prior.value, "output"), value("[1]"));
    for (text, kind, known) in [
        ("input = [1]; triggers_replace = 1", ChangeKind::NoOp, [true, true]),
        ("input = [2]; triggers_replace = 1", ChangeKind::Update, [true, false]),
        ("triggers_replace = 2", ChangeKind::Replace, [false, true]),
    ] {
        let (change, _) = data().plan(Some(&prior), text, &[]).await;
        let found = ["id", "output"].map(|name| at(&change.object.value, name).is_known());
        assert_eq!((change.kind, found), (kind, known), "{text}");
    }
}

#[tokio::test]
async fn only_a_null_resource_moves_to_terraform_data() {
    let request = MoveRequest {
        source_provider: "registry.opentofu.org/hashicorp/null",
        source_type: "null_resource",
        state: Stored { version: 0, json: r#"{"id": "7", "triggers": {"a": "b"}}"# },
        identity: None,
        private: &Default::default(),
        target_type: "terraform_data",
    };
    let (moved, _) = data().provider.move_state(request).await.unwrap();
    assert_eq!(at(&moved.value, "id"), "7".into());
    assert_eq!(data().plan(Some(&moved), r#"triggers_replace = { a = "b" }"#, &[]).await.0.kind, ChangeKind::NoOp);
    assert!(data().provider.move_state(MoveRequest { source_type: "random_id", ..request }).await.is_err());
}

#[tokio::test]
async fn remote_outputs_win_over_defaults_and_a_missing_state_is_an_error() {
    let (provider, type_name) = (data().provider, "terraform_remote_state");
    let block = &provider.schema().data_sources.get(type_name).unwrap().block;
    let read =
        async |text| read_data(&*provider, type_name, &decode(&body(text), block, &scope()).unwrap(), None).await;
    let (state, _) = read(r#"backend = "local"; defaults = { a = 0, b = 0 }"#).await.unwrap();
    assert_eq!(at(&state, "outputs"), value("{ a = 1, b = 0 }"));
    for text in [r#"backend = "local"; workspace = "other""#, r#"backend = "tape""#, r#"backend = "local"; config = 1"#]
    {
        assert!(read(text).await.is_err(), "{text}");
    }
}

#[tokio::test]
async fn variables_files_are_written_and_read_back() {
    let (provider, variables) = (data().provider, value(r#"{ a = ["x"] }"#));
    let text = call_function(&*provider, "encode_tfvars", std::slice::from_ref(&variables)).await.unwrap();
    assert_eq!(call_function(&*provider, "decode_tfvars", &[text]).await.unwrap(), variables);
}
