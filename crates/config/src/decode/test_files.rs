//! A test file and its runs.

use std::collections::BTreeMap;

use terrane_address::{InstanceKey, Name, Reference, ResourceMode, Subject, Target};
use terrane_syntax::{Attribute, Block, Body, BodySchema, Content, Diagnostic, Expr};

use super::{Decoder, Layers, repeated, version_requirement};
use crate::{
    ExpectedFailure, PlanOptions, RunBlock, RunModule, TestCommand, TestFile, TestProvider, VersionConstraints,
};

const FILE: BodySchema = BodySchema {
    required: &[],
    optional: &[],
    blocks: &[
        ("test", &[]),
        ("run", &["name"]),
        ("variable", &["name"]),
        ("variables", &[]),
        ("provider", &["name"]),
        ("mock_provider", &["name"]),
        ("override_resource", &[]),
        ("override_data", &[]),
        ("override_module", &[]),
    ],
};

const RUN: BodySchema = BodySchema {
    required: &[],
    optional: &["command", "providers", "expect_failures", "state_key", "parallel"],
    blocks: &[
        ("plan_options", &[]),
        ("variables", &[]),
        ("module", &[]),
        ("assert", &[]),
        ("override_resource", &[]),
        ("override_data", &[]),
        ("override_module", &[]),
    ],
};

const TEST: BodySchema = BodySchema { required: &[], optional: &["parallel"], blocks: &[] };
const MODULE: BodySchema = BodySchema { required: &["source"], optional: &["version"], blocks: &[] };
const PLAN_OPTIONS: BodySchema =
    BodySchema { required: &[], optional: &["mode", "refresh", "replace", "target"], blocks: &[] };

impl Decoder {
    pub(crate) fn test_file(&mut self, name: String, body: &Body) -> TestFile {
        let content = self.content(body, &FILE);
        let settings = self.single(&content, "test").map(|block| self.content(&block.body, &TEST));
        let parallel = settings.and_then(|settings| self.flag(&settings, "parallel")).unwrap_or(false);
        let (variables, overrides) = (self.test_variables(&content), self.overrides(&content));
        let mut file = TestFile { name, variables, overrides, ..TestFile::default() };
        for block in &content.blocks {
            match &*block.kind {
                "run" => {
                    let run = self.run(block, parallel);
                    match file.runs.iter().find(|first| first.name == run.name) {
                        Some(first) => self.report(repeated(&format!("run `{}`", run.name), &first.span, &run.span)),
                        None => file.runs.push(run),
                    }
                }
                "variable" => self.declare_test_variable(&mut file, block),
                "provider" | "mock_provider" => {
                    let provider = self.test_provider(block);
                    if let Some(first) = file.providers.insert(provider.block.address.clone(), provider) {
                        let what = format!("the provider `{}`", first.block.address);
                        self.report(repeated(&what, &first.block.span, &block.header).help("give one an `alias`"));
                    }
                }
                _ => {}
            }
        }
        file
    }

    fn test_variables(&mut self, content: &Content) -> BTreeMap<Name, Attribute> {
        let Some(block) = self.single(content, "variables") else { return BTreeMap::new() };
        self.diagnostics.absorb(block.body.attributes()).into_iter().map(|it| (it.name.clone(), it)).collect()
    }

    fn declare_test_variable(&mut self, file: &mut TestFile, block: &Block) {
        let variable = self.variable(&Layers::new(block.clone()));
        let first = file.variables.get(&variable.name).map(|set| &set.name_span);
        if let Some(first) = first.or(file.declared.get(&variable.name).map(|first| &first.span)) {
            self.report(repeated(&format!("the variable `{}`", variable.name), first, &variable.span));
        }
        for rule in &variable.validations {
            let warning = Diagnostic::warning("the variables of a test file are not validated").at(&rule.span);
            self.report(warning.help("move the rule to the module, or make it an `assert` of a run"));
        }
        file.declared.insert(variable.name.clone(), variable);
    }

    fn test_provider(&mut self, block: &Block) -> TestProvider {
        if &*block.kind == "mock_provider" {
            return self.mock_provider(block);
        }
        let block = self.provider(&Layers::new(block.clone()));
        if let Some(version) = &block.version {
            let error = Diagnostic::error("a provider of a test file cannot have a `version`").at(&version.span);
            self.report(error.help("move the constraint to the module's `required_providers`"));
        }
        TestProvider { block, mock: None }
    }

    fn run(&mut self, block: &Block, parallel: bool) -> RunBlock {
        let content = self.content(&block.body, &RUN);
        let expected = self.items(&content, "expect_failures");
        RunBlock {
            name: self.label(block, 0),
            command: self.test_command(&content, "command").unwrap_or(TestCommand::Apply),
            plan_options: self.single(&content, "plan_options").map(|it| self.plan_options(it)).unwrap_or_default(),
            variables: self.test_variables(&content),
            module: self.single(&content, "module").and_then(|block| self.run_module(block)),
            providers: self.passed_providers(&content),
            overrides: self.overrides(&content),
            asserts: self.rules(&content, "assert"),
            expect_failures: expected.iter().filter_map(|expr| self.expected_failure(expr)).collect(),
            state_key: self.text(&content, "state_key"),
            parallel: self.flag(&content, "parallel").unwrap_or(parallel),
            span: block.header.clone(),
        }
    }

    pub(super) fn test_command(&mut self, content: &Content, name: &str) -> Option<TestCommand> {
        let word = self.keyword(content, name, ["plan", "apply"])?;
        Some(if &*word == "plan" { TestCommand::Plan } else { TestCommand::Apply })
    }

    fn plan_options(&mut self, block: &Block) -> PlanOptions {
        let content = self.content(&block.body, &PLAN_OPTIONS);
        let mode = self.keyword(&content, "mode", ["normal", "refresh-only"]);
        let mut options = PlanOptions {
            refresh_only: mode.as_deref() == Some("refresh-only"),
            skip_refresh: self.flag(&content, "refresh") == Some(false),
            target: self.items(&content, "target").iter().filter_map(|expr| self.test_target(expr)).collect(),
            replace: Vec::new(),
        };
        for expr in self.items(&content, "replace") {
            let Some(target) = self.test_target(expr) else { continue };
            let instance = match target {
                Target::Module(_) => None,
                Target::Resource(resource) => Some(resource.instance(InstanceKey::None)),
                Target::Instance(instance) => Some(instance),
            };
            match instance.filter(|instance| instance.resource.mode == ResourceMode::Managed) {
                Some(instance) => options.replace.push(instance),
                None => self.report(Diagnostic::error("`replace` takes managed resources only").at(expr.span())),
            }
        }
        if options.refresh_only && (options.skip_refresh || !options.replace.is_empty()) {
            let error = Diagnostic::error("`mode = refresh-only` excludes `refresh = false` and `replace`");
            self.report(error.at(&block.header).help("drop one of them"));
        }
        options
    }

    pub(super) fn test_target(&mut self, expr: &Expr) -> Option<Target> {
        let traversal = self.traversal(expr)?;
        self.diagnostics.collect(Target::from_traversal(&traversal))
    }

    fn run_module(&mut self, block: &Block) -> Option<RunModule> {
        let content = self.content(&block.body, &MODULE);
        let version = self.text(&content, "version").zip(content.expr("version")).and_then(|(text, expr)| {
            self.diagnostics.collect(version_requirement(VersionConstraints::for_module(&text), expr.span()))
        });
        let (source, source_span) = (self.text(&content, "source")?, content.expr("source")?.span().clone());
        Some(RunModule { source, source_span, version, config: None })
    }

    fn expected_failure(&mut self, expr: &Expr) -> Option<ExpectedFailure> {
        let reference = self.traversal(expr).and_then(|it| self.diagnostics.collect(Reference::parse(&it)))?;
        // `output.a` and `check.a` read as resources, and are written back as they were.
        if !matches!(reference.subject, Subject::Variable(_) | Subject::Resource { .. }) {
            let error = Diagnostic::error(format!("`{}` has no conditions that could fail", reference.subject));
            let help = "name a variable, an output, a check, a resource or a data source of the module itself";
            self.report(error.at(expr.span()).help(help));
            return None;
        }
        Some(ExpectedFailure { address: reference.subject.to_string(), span: expr.span().clone() })
    }
}
