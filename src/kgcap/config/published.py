"""The source of the general graph, a stage without back ends."""

from kgcap.config.backend import File

CONCEPTNET = File(
    "ConceptNet 5.7's dump (CC BY-SA 4.0)",
    url="https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz",
    # ConceptNet publishes none. This is the one that Hugging Face's `conceptnet5` dataset records.
    checksum="sha256:accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e",
    size=497_963_447,
)
