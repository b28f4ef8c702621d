//! A function's use of registers and memory, from the comments that follow its assembly.

use std::fmt;

use bstr::ByteSlice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Sgprs,
    Vgprs,
    Agprs,
    Scratch,
    Lds,
    Occupancy,
    CodeSize,
}

impl Resource {
    pub const ALL: [Resource; 7] = [
        Resource::Sgprs,
        Resource::Vgprs,
        Resource::Agprs,
        Resource::Scratch,
        Resource::Lds,
        Resource::Occupancy,
        Resource::CodeSize,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Resource::Sgprs => "SGPRs",
            Resource::Vgprs => "VGPRs",
            Resource::Agprs => "AGPRs",
            Resource::Scratch => "scratch",
            Resource::Lds => "LDS",
            Resource::Occupancy => "occupancy",
            Resource::CodeSize => "code size",
        }
    }

    /// What follows an amount.
    pub fn unit(self) -> &'static str {
        match self {
            Resource::Scratch | Resource::Lds | Resource::CodeSize => " B",
            _ => "",
        }
    }

    fn of_comment(key: &[u8]) -> Option<Resource> {
        Some(match key {
            b"TotalNumSgprs" | b"NumSgprs" => Resource::Sgprs,
            b"NumVgprs" => Resource::Vgprs,
            b"NumAgprs" => Resource::Agprs,
            b"ScratchSize" => Resource::Scratch,
            b"LDSByteSize" => Resource::Lds,
            b"Occupancy" => Resource::Occupancy,
            b"codeLenInByte" => Resource::CodeSize,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Amount {
    Known(u64),
    /// An expression over functions that come later in the module or lie outside it.
    Symbolic,
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Amount::Known(amount) => amount.fmt(f),
            Amount::Symbolic => f.write_str("?"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources([Option<Amount>; Resource::ALL.len()]);

impl Resources {
    /// `None` if `function`, one function's part of an output, states none.
    pub fn read(function: &[u8]) -> Option<Resources> {
        let mut resources = Resources::default();
        for comment in function
            .lines()
            .rev()
            .map_while(|line| line.strip_prefix(b"; "))
        {
            let mut words = comment
                .split(|byte| b" :=".contains(byte))
                .filter(|word| !word.is_empty());
            if let Some(resource) = words.next().and_then(Resource::of_comment) {
                let number = words
                    .next()
                    .and_then(|word| word.to_str().ok()?.parse().ok());
                resources.0[resource as usize] =
                    Some(number.map_or(Amount::Symbolic, Amount::Known));
            }
        }
        (resources != Resources::default()).then_some(resources)
    }

    pub fn get(&self, resource: Resource) -> Option<Amount> {
        self.0[resource as usize]
    }

    /// One line for several RUN lines, such as `SGPRs 32–36, VGPRs 3, code size 16 B`. It leaves out what none uses.
    pub fn summary(all: &[Resources]) -> String {
        let parts = Resource::ALL.into_iter().filter_map(|resource| {
            let known = all
                .iter()
                .filter_map(|resources| match resources.get(resource)? {
                    Amount::Known(amount) => Some(amount),
                    Amount::Symbolic => None,
                });
            let (least, most) = (known.clone().min()?, known.max()?);
            let (name, unit) = (resource.name(), resource.unit());
            match (least, most) {
                (_, 0) => None,
                _ if least == most => Some(format!("{name} {most}{unit}")),
                _ => Some(format!("{name} {least}–{most}{unit}")),
            }
        });
        parts.collect::<Vec<_>>().join(", ")
    }
}
