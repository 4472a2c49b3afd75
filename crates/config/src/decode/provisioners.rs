use terrane_address::{Reference, Subject};
use terrane_syntax::{Block, Body, BodySchema, Content, Diagnostic};

use super::{Decoder, unsupported};
use crate::{Provisioner, ProvisionerKind, ProvisionerTime};

const PROVISIONER: BodySchema = BodySchema {
    required: &[],
    optional: &["when", "on_failure"],
    blocks: &[("_", &[]), ("connection", &[]), ("lifecycle", &[])],
};

impl Decoder {
    /// The provisioners of a `resource` or `removed` block, and the connection that they share.
    pub(super) fn provisioners(&mut self, content: &Content) -> (Vec<Provisioner>, Option<Body>) {
        let provisioners: Vec<_> =
            content.blocks_of("provisioner").filter_map(|block| self.provisioner(block)).collect();
        let connection = self.single(content, "connection").map(|block| block.body.clone());
        if provisioners.iter().any(|provisioner| provisioner.when == ProvisionerTime::Destroy) {
            connection.iter().for_each(|body| self.check_destroy_references(body));
        }
        (provisioners, connection)
    }

    fn provisioner(&mut self, block: &Block) -> Option<Provisioner> {
        let Some(kind) = ProvisionerKind::ALL.into_iter().find(|kind| kind.name() == &*block.labels[0]) else {
            let error = unsupported(&format!("the `{}` provisioner", block.labels[0]), &block.header);
            self.report(error.help("the provisioners are `local-exec`, `remote-exec` and `file`"));
            return None;
        };
        let (content, body) = self.split(&block.body, &PROVISIONER);
        self.reserved_blocks(&content, &["lifecycle"]);
        let connection = self.single(&content, "connection").map(|block| block.body.clone());
        let when = match self.keyword(&content, "when", ["create", "destroy"]).as_deref() {
            Some("destroy") => ProvisionerTime::Destroy,
            _ => ProvisionerTime::Create,
        };
        if when == ProvisionerTime::Destroy {
            connection.iter().chain([&body]).for_each(|body| self.check_destroy_references(body));
        }
        let continue_on_failure =
            self.keyword(&content, "on_failure", ["continue", "fail"]).as_deref() == Some("continue");
        Some(Provisioner { kind, when, continue_on_failure, body, connection, span: block.header.clone() })
    }

    fn check_destroy_references(&mut self, body: &Body) {
        // Stray blocks are reported when the body is read by its schema.
        let (attributes, _) = body.attributes();
        for reference in attributes.iter().flat_map(|attribute| Reference::all_in(&attribute.expr)).flatten() {
            use Subject::*;
            if let Variable(_) | Local(_) | Resource { .. } | ModuleCall { .. } | EachValue = reference.subject {
                let error = Diagnostic::error(format!("a destroy provisioner cannot refer to `{}`", reference.subject))
                    .at(&reference.span)
                    .detail("It may run when the rest of the configuration is gone.")
                    .help(
                        "keep the value in the resource and read it from `self`; `count.index` and `each.key` work too",
                    );
                self.report(error);
            }
        }
    }
}
