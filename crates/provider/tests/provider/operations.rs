use std::sync::Arc;

use terrane_provider::memory::{BUCKET, CallKind, Cloud, Fault};
use terrane_provider::{
    Applied, ApplyRequest, ChangeKind, ChangeRequest, Ignore, ImportTarget, Lookup, Object, PlannedChange,
    ProviderFactory, ProviderWriter, Reports, Stored, apply_change, call_function, lookup, plan_change, upgrade,
};

use super::*;

pub(crate) struct Subject {
    pub(crate) provider: Arc<dyn ProviderWriter>,
    pub(crate) type_name: &'static str,
}

impl Subject {
    async fn bucket(cloud: &Cloud) -> Self {
        let provider = cloud.start().await.unwrap();
        assert!(provider.configure(&Value::empty_object()).await.is_empty());
        Self { provider, type_name: BUCKET }
    }

    pub(crate) async fn plan(&self, prior: Option<&Object>, text: &str, ignored: &[Path]) -> (PlannedChange, Reports) {
        let Self { provider, type_name } = self;
        let config =
            &decode(&body(text), &provider.schema().resources.get(type_name).unwrap().block, &scope()).unwrap();
        let ignore = Ignore::Paths(ignored);
        plan_change(&**provider, ChangeRequest { type_name, prior, config, ignore, force_replace: false, meta: None })
            .await
            .unwrap()
    }

    async fn apply(&self, change: &PlannedChange) -> Applied {
        let (planned, config) = (&change.object, &change.config);
        let prior = &Value::null(config.ty().clone());
        apply_change(&*self.provider, ApplyRequest { type_name: self.type_name, prior, planned, config, meta: None })
            .await
    }

    pub(crate) async fn create(&self, text: &str) -> Object {
        match self.apply(&self.plan(None, text, &[]).await.0).await {
            Applied::Answered { object: Some(object), reports, .. } if reports.is_empty() => object,
            other => panic!("{other:?}"),
        }
    }
}

#[tokio::test]
async fn the_kind_of_change_follows_from_what_differs() {
    let bucket = Subject::bucket(&Cloud::new()).await;
    let prior = bucket.create("name = 1; size = 1; password_wo = token").await;
    assert!(at(&prior.value, "password_wo").is_null());
    for (text, kind) in [
        ("name = 1; size = sensitive(1); password_wo = 2", ChangeKind::NoOp),
        ("name = 1; size = later", ChangeKind::Update),
        ("name = later; size = 1", ChangeKind::Replace),
    ] {
        assert_eq!(bucket.plan(Some(&prior), text, &[]).await.0.kind, kind, "{text}");
    }
}

#[tokio::test]
async fn a_replacement_is_planned_afresh_with_nothing_ignored() {
    let bucket = Subject::bucket(&Cloud::new()).await;
    let prior = bucket.create("name = 1; size = 1").await;
    assert_eq!(bucket.plan(Some(&prior), "name = 1; size = 2", &[path("size")]).await.0.kind, ChangeKind::NoOp);
    let (change, _) = bucket.plan(Some(&prior), "name = 2; size = 2", &[path("size")]).await;
    assert_eq!(change.replace_paths, [path("name")]);
    assert_eq!(at(&change.object.value, "size"), Value::int(2));
    assert!(!at(&change.object.value, "arn").is_known());
}

#[tokio::test]
async fn an_ignored_path_that_has_no_effect_is_warned_of() {
    let bucket = Subject::bucket(&Cloud::new()).await;
    let prior = bucket.create("name = 1; tags = { a = 1 }").await;
    let warnings = async |steps| bucket.plan(Some(&prior), "name = 1; tags = { a = 2 }", &[path(steps)]).await.1.len();
    assert_eq!((warnings("tags.a").await, warnings("tags.#a").await), (1, 0));
}

#[tokio::test]
async fn a_result_that_breaks_its_plan_is_an_error_that_keeps_the_object() {
    let bucket = Subject::bucket(&Cloud::new()).await;
    let (mut change, _) = bucket.plan(None, "name = 1", &[]).await;
    change.object.value = change.object.value.with_attr("arn", "promised".into());
    let Applied::Answered { object, reports, .. } = bucket.apply(&change).await else { panic!() };
    assert!(object.is_some() && reports.has_errors());
    assert!(reports.to_string().contains("test/mem") && !reports.to_string().contains("promised"));
}

#[tokio::test]
async fn a_result_with_unknowns_is_made_fit_to_store() {
    let bucket = Subject::bucket(&Cloud::new()).await;
    let (change, _) = bucket.plan(None, "name = 1; size = later", &[]).await;
    let Applied::Answered { object: Some(object), reports, .. } = bucket.apply(&change).await else { panic!() };
    assert!(reports.has_errors() && at(&object.value, "size").is_null());
}

#[tokio::test]
async fn a_lookup_tells_found_from_missing_from_failed() {
    let cloud = Cloud::new();
    let bucket = Subject::bucket(&cloud).await;
    cloud.add(BUCKET, [("name", "there".into())]);
    cloud.fail(CallKind::Import, "odd", Fault::Error("bad id".into()));
    cloud.fail(CallKind::Read, "denied", Fault::Error("denied".into()));
    let look = async |id: &str| lookup(&*bucket.provider, BUCKET, &ImportTarget::Id(id.into()), None).await.0;
    assert!(matches!(look("there").await, Lookup::Found(Object { identity: Some(_), .. })));
    assert!(matches!(look("elsewhere").await, Lookup::Missing));
    assert!(matches!((look("odd").await, look("denied").await), (Lookup::Failed(_), Lookup::Failed(_))));
    assert_eq!(cloud.writes(), []);
}

#[tokio::test]
async fn an_object_stored_by_a_newer_provider_is_refused() {
    let bucket = Subject::bucket(&Cloud::new()).await;
    let stored = |version| Stored { version, json: r#"{"name": "a"}"# };
    let upgraded = async |state, identity| {
        upgrade(&*bucket.provider, BUCKET, stored(state), Some(stored(identity)), Default::default()).await
    };
    assert_eq!(at(&upgraded(0, 0).await.unwrap().0.identity.unwrap(), "name"), "a".into());
    for refused in [upgraded(1, 0).await, upgraded(0, 1).await] {
        assert!(refused.unwrap_err().to_string().contains("newer version"));
    }
}

#[tokio::test]
async fn a_function_gets_converted_arguments_and_passes_on_unknowns_and_marks() {
    let provider = Cloud::new().start().await.unwrap();
    let call = async |arguments: &str| call_function(&*provider, "upper", value(arguments).children()).await;
    assert_eq!(call("[sensitive(true)]").await.unwrap(), value(r#"sensitive("TRUE")"#));
    assert_eq!(call("[later]").await.unwrap(), Value::unknown(Type::String));
    for (arguments, culprit) in [("[]", None), ("[null]", Some(0)), ("[[]]", Some(0)), ("[1, 2]", Some(1))] {
        assert_eq!(call(arguments).await.unwrap_err().argument, culprit, "{arguments}");
    }
}
