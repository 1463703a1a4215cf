//! The sample steps and their data, which are built in. Paths are as in the repository.

macro_rules! built_in {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../", $path)))),*] };
}

pub const STEPS: &[(&str, &str)] = built_in![
    "saved_steps/orders.ron",
    "saved_steps/statements.ron",
    "saved_steps/stations.ron",
    "saved_steps/parcels.ron",
    "saved_steps/suppliers.ron",
    "saved_steps/meters.ron",
];

pub const DATA: &[(&str, &str)] = built_in![
    "assets/samples/meters.txt",
    "assets/samples/orders.xml",
    "assets/samples/parcel.xsd",
    "assets/samples/parcels.csv",
    "assets/samples/statements/statement-2026-01.xml",
    "assets/samples/statements/statement-2026-02.xml",
    "assets/samples/stations.xml",
    "assets/samples/stations.xsd",
    "assets/samples/suppliers.csv",
];
