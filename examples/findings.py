"""Asks from Python why a library does not load."""

import linkdiag

report = linkdiag.check("build/x10/broken/lib/libx10_training_loop.so")

print("ok:", report.ok)
for finding in report.findings:
    print(finding.message)

# to_dict() holds what --format json prints.
for entry in report.to_dict()["findings"]:
    print("code:", entry["code"])
    print("missing:", *(symbol["demangled"] for symbol in entry["symbols"]))
    print("fails in:", *(mode for mode, verdict in entry["modes"].items() if verdict == "fails"))
    for fix in entry["fixes"]:
        print(f"{fix['kind']}: {fix['text']}")
