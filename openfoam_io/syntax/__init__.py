"""The grammar that all OpenFOAM files share: tokens, lists, dictionaries and macros."""
