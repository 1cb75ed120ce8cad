"""`gridwave demo`: the main job, checked against exports that exports/make_exports.m wrote."""
