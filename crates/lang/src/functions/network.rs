//! Address ranges in CIDR notation.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use dashu_int::IBig;
use terrane_value::{Type, Value};

use super::CallError;
use super::definition::{Arguments, Function, NUMBER, Outcome, STRING, function};

pub(super) fn functions() -> Vec<Function> {
    vec![
        function("cidrcontains", [STRING, STRING], Type::Bool, contains),
        function("cidrhost", [STRING, NUMBER], Type::String, host),
        function("cidrnetmask", [STRING], Type::String, |arguments| match Network::parse(arguments)? {
            network @ Network { bits: 32, .. } => Ok(network.address(!network.host_mask()).to_string().into()),
            _ => Err(CallError::argument(0, "only an IPv4 range has a netmask")),
        }),
        function("cidrsubnet", [STRING, NUMBER, NUMBER], Type::String, subnet),
        function("cidrsubnets", [STRING], Type::list(Type::String), subnets).rest(NUMBER),
    ]
}

#[derive(Clone, Copy)]
struct Network {
    first: u128,
    prefix: u32,
    /// Of a whole address: 32 or 128.
    bits: u32,
}

impl Network {
    fn parse(arguments: &Arguments) -> Outcome<Self> {
        Self::read(arguments.string(0)).ok_or_else(|| CallError::argument(0, "it is not a range such as 10.1.0.0/16"))
    }

    fn read(text: &str) -> Option<Self> {
        // Terraform allows leading zeros, which are decimal.
        let decimal = |digits: &str| digits.parse::<u8>().ok().filter(|_| !digits.starts_with('+'));
        let (address, prefix) = text.split_once('/')?;
        let prefix = u32::from(decimal(prefix)?);
        let network = if address.contains(':') {
            let address: Ipv6Addr = address.parse().ok()?;
            match address.to_ipv4_mapped().zip(prefix.checked_sub(96)) {
                Some((address, prefix)) => Self { first: address.to_bits().into(), prefix, bits: 32 },
                None => Self { first: address.to_bits(), prefix, bits: 128 },
            }
        } else {
            let octets: [u8; 4] = address.split('.').map(decimal).collect::<Option<Vec<_>>>()?.try_into().ok()?;
            Self { first: u32::from_be_bytes(octets).into(), prefix, bits: 32 }
        };
        (network.prefix <= network.bits).then(|| Self { first: network.first & !network.host_mask(), ..network })
    }

    fn host_mask(self) -> u128 {
        u128::MAX.checked_shr(128 - self.bits + self.prefix).unwrap_or(0)
    }

    fn address(self, number: u128) -> IpAddr {
        if self.bits == 32 {
            Ipv4Addr::from_bits(number as u32).into()
        } else {
            Ipv6Addr::from_bits(number).to_canonical()
        }
    }

    /// The first subnet whose prefix is longer by an argument.
    fn narrowed(self, arguments: &Arguments, position: usize) -> Outcome<Self> {
        let prefix = u32::try_from(arguments.count(position)?).ok().and_then(|added| added.checked_add(self.prefix));
        prefix.filter(|&prefix| prefix <= self.bits).map(|prefix| Self { prefix, ..self }).ok_or_else(|| {
            CallError::argument(position, "the prefix would be longer than an address")
                .particulars(format_args!("{self} can be extended by {} bits.", self.bits - self.prefix))
        })
    }
}

impl fmt::Display for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.address(self.first), self.prefix)
    }
}

fn whole(arguments: &Arguments, position: usize) -> Outcome<IBig> {
    arguments.number(position).to_integer().ok_or_else(|| CallError::argument(position, "a whole number is required"))
}

fn contains(arguments: &Arguments) -> Outcome {
    let (outer, text) = (Network::parse(arguments)?, arguments.string(1));
    let single = || Network::read(&format!("{text}/{}", if text.contains(':') { 128 } else { 32 }));
    let inner = Network::read(text).or_else(single).filter(|inner| inner.bits == outer.bits);
    let inner = inner.ok_or_else(|| CallError::argument(1, "it is not an address or a range of the same family"))?;
    Ok((inner.prefix >= outer.prefix && inner.first & !outer.host_mask() == outer.first).into())
}

fn host(arguments: &Arguments) -> Outcome {
    let network = Network::parse(arguments)?;
    let number = whole(arguments, 1)?;
    let offset = if number < IBig::ZERO { number + network.host_mask() + 1 } else { number };
    let offset = u128::try_from(offset).ok().filter(|&offset| offset <= network.host_mask()).ok_or_else(|| {
        CallError::argument(1, "the range has no host of that number")
            .particulars(format_args!("The last host of {network} is number {}.", network.host_mask()))
    })?;
    Ok(network.address(network.first | offset).to_string().into())
}

fn subnet(arguments: &Arguments) -> Outcome {
    let network = Network::parse(arguments)?;
    let subnet = network.narrowed(arguments, 1)?;
    let shift = subnet.bits - subnet.prefix;
    let last = network.host_mask().unbounded_shr(shift);
    let number = u128::try_from(whole(arguments, 2)?).ok().filter(|&number| number <= last).ok_or_else(|| {
        CallError::argument(2, "the range has no subnet of that number")
            .particulars(format_args!("The subnets of that size in {network} are numbered from 0 to {last}."))
    })?;
    Ok(Network { first: network.first | number.unbounded_shl(shift), ..subnet }.to_string().into())
}

fn subnets(arguments: &Arguments) -> Outcome {
    let network = Network::parse(arguments)?;
    let mut free = Some(network.first);
    let subnets = (1..arguments.len()).map(|position| {
        let subnet = network.narrowed(arguments, position)?;
        if !(1..=32).contains(&(subnet.prefix - network.prefix)) {
            return Err(CallError::argument(position, "it must be from 1 to 32"));
        }
        let aligned = free.and_then(|free| free.checked_next_multiple_of(subnet.host_mask() + 1));
        let first = aligned.filter(|&first| first <= network.first | network.host_mask());
        let first = first.ok_or_else(|| CallError::argument(position, "the range has no room left for this subnet"))?;
        free = (first | subnet.host_mask()).checked_add(1);
        Ok(Network { first, ..subnet }.to_string().into())
    });
    Ok(Value::list(Type::String, subnets.collect::<Outcome<Vec<_>>>()?))
}
