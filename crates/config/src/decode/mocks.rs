//! Mock providers, their files, and overrides.

use terrane_address::ResourceMode;
use terrane_syntax::{Block, Body, BodySchema, Content, Diagnostic};

use super::{Decoder, Layers, repeated};
use crate::{MockProvider, MockValues, Override, TestProvider};

const MOCK_DATA: BodySchema = BodySchema {
    required: &[],
    optional: &[],
    blocks: &[
        ("mock_resource", &["type"]),
        ("mock_data", &["type"]),
        ("override_resource", &[]),
        ("override_data", &[]),
    ],
};

const MOCK_PROVIDER: BodySchema =
    BodySchema { optional: &["alias", "for_each", "source", "override_during"], ..MOCK_DATA };

impl Decoder {
    pub(super) fn mock_provider(&mut self, block: &Block) -> TestProvider {
        let content = self.content(&block.body, &MOCK_PROVIDER);
        let mock = MockProvider {
            during: self.test_command(&content, "override_during"),
            source: self.text(&content, "source").zip(content.expr("source").map(|expr| expr.span().clone())),
            ..self.mock_data(&content)
        };
        let mut attributes = content.attributes;
        attributes.retain(|attribute| matches!(&*attribute.name, "alias" | "for_each"));
        let body = Body::new(Content { attributes, blocks: Vec::new() }, block.header.clone());
        TestProvider { block: self.provider(&Layers::new(Block { body, ..block.clone() })), mock: Some(mock) }
    }

    /// Adds the files of a mock's `source`. What its own block says comes first.
    pub(crate) fn add_mock_files(&mut self, mock: &mut MockProvider, files: &[Body]) {
        let blocks = files.iter().flat_map(|body| self.content(body, &MOCK_DATA).blocks).collect();
        let MockProvider { mut defaults, mut overrides, .. } =
            self.mock_data(&Content { attributes: Vec::new(), blocks });
        defaults.retain(|kind, _| !mock.defaults.contains_key(kind));
        overrides.retain(|it| mock.overrides.iter().all(|own| own.target != it.target));
        mock.defaults.extend(defaults);
        mock.overrides.extend(overrides);
    }

    fn mock_data(&mut self, content: &Content) -> MockProvider {
        let mut mock = MockProvider { overrides: self.overrides(content), ..MockProvider::default() };
        for (kind, mode) in [("mock_resource", ResourceMode::Managed), ("mock_data", ResourceMode::Data)] {
            for block in content.blocks_of(kind) {
                let (values, _) = self.mock_values(block, &[], "defaults");
                if let Some(first) = mock.defaults.insert((mode, block.labels[0].clone()), values) {
                    self.report(repeated(&format!("the mock of `{}`", block.labels[0]), &first.span, &block.header));
                }
            }
        }
        mock
    }

    pub(super) fn overrides(&mut self, content: &Content) -> Vec<Override> {
        let mut overrides: Vec<Override> = Vec::new();
        for block in &content.blocks {
            let (argument, mode, what) = match &*block.kind {
                "override_resource" => ("values", Some(ResourceMode::Managed), "a managed resource"),
                "override_data" => ("values", Some(ResourceMode::Data), "a data source"),
                "override_module" => ("outputs", None, "a module"),
                _ => continue,
            };
            let (values, content) = self.mock_values(block, &["target"], argument);
            let Some(expr) = content.expr("target") else { continue };
            let Some(target) = self.test_target(expr) else { continue };
            if target.block().map(|block| block.resource.mode) != mode {
                let error = Diagnostic::error(format!("`{}` takes {what}, which {target} is not", block.kind));
                let help = "the blocks are `override_resource`, `override_data` and `override_module`";
                self.report(error.at(expr.span()).help(help));
            } else if let Some(first) = overrides.iter().find(|first| first.target == target) {
                self.report(repeated(&format!("the override of {target}"), &first.values.span, &block.header));
            } else {
                overrides.push(Override { target, values });
            }
        }
        overrides
    }

    fn mock_values(&mut self, block: &Block, required: &[&str], argument: &str) -> (MockValues, Content) {
        let schema = BodySchema { required, optional: &[argument, "override_during"], blocks: &[] };
        let content = self.content(&block.body, &schema);
        let (expr, during) = (content.expr(argument).cloned(), self.test_command(&content, "override_during"));
        (MockValues { expr, during, span: block.header.clone() }, content)
    }
}
