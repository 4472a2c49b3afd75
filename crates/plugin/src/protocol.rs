//! The two versions of the protocol, and the names that each gives its methods.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    Five = 5,
    Six = 6,
}

impl Protocol {
    pub(crate) fn from_number(number: u32) -> Option<Self> {
        [Self::Five, Self::Six].into_iter().find(|protocol| *protocol as u32 == number)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Method {
    five: &'static str,
    six: &'static str,
}

impl Method {
    const fn of_any_plugin(path: &'static str) -> Self {
        Self { five: path, six: path }
    }

    pub(crate) fn path(self, protocol: Protocol) -> &'static str {
        match protocol {
            Protocol::Five => self.five,
            Protocol::Six => self.six,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        self.six.rsplit('/').next().unwrap_or(self.six)
    }
}

macro_rules! method {
    ($both:literal) => {
        method!($both, $both)
    };
    ($five:literal, $six:literal) => {
        Method { five: concat!("/tfplugin5.Provider/", $five), six: concat!("/tfplugin6.Provider/", $six) }
    };
}

pub(crate) const GET_SCHEMA: Method = method!("GetSchema", "GetProviderSchema");
pub(crate) const GET_IDENTITY_SCHEMAS: Method = method!("GetResourceIdentitySchemas");
pub(crate) const VALIDATE_PROVIDER: Method = method!("PrepareProviderConfig", "ValidateProviderConfig");
pub(crate) const VALIDATE_RESOURCE: Method = method!("ValidateResourceTypeConfig", "ValidateResourceConfig");
pub(crate) const VALIDATE_DATA: Method = method!("ValidateDataSourceConfig", "ValidateDataResourceConfig");
pub(crate) const VALIDATE_EPHEMERAL: Method = method!("ValidateEphemeralResourceConfig");
pub(crate) const VALIDATE_LIST: Method = method!("ValidateListResourceConfig");
pub(crate) const CONFIGURE: Method = method!("Configure", "ConfigureProvider");
pub(crate) const UPGRADE_STATE: Method = method!("UpgradeResourceState");
pub(crate) const UPGRADE_IDENTITY: Method = method!("UpgradeResourceIdentity");
pub(crate) const READ: Method = method!("ReadResource");
pub(crate) const PLAN: Method = method!("PlanResourceChange");
pub(crate) const APPLY: Method = method!("ApplyResourceChange");
pub(crate) const IMPORT: Method = method!("ImportResourceState");
pub(crate) const MOVE: Method = method!("MoveResourceState");
pub(crate) const READ_DATA: Method = method!("ReadDataSource");
pub(crate) const OPEN_EPHEMERAL: Method = method!("OpenEphemeralResource");
pub(crate) const RENEW_EPHEMERAL: Method = method!("RenewEphemeralResource");
pub(crate) const CLOSE_EPHEMERAL: Method = method!("CloseEphemeralResource");
pub(crate) const CALL_FUNCTION: Method = method!("CallFunction");
pub(crate) const LIST: Method = method!("ListResource");
pub(crate) const STOP: Method = method!("Stop", "StopProvider");
pub(crate) const STREAM_OUTPUT: Method = Method::of_any_plugin("/plugin.GRPCStdio/StreamStdio");
pub(crate) const SHUT_DOWN: Method = Method::of_any_plugin("/plugin.GRPCController/Shutdown");
