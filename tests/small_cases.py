"""Cases that mesh and solve in a fraction of a second."""

import functools
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
from support import DEMO, append, foam, write_foam

import adapters
from adapters.foam.flow.flow import Flow
from openfoam_io.fields import writer

_SCRATCH = tempfile.TemporaryDirectory()
POINTS = np.array([[x, y, z] for x in (0.0, 1, 2) for y in (0, 1) for z in (0, 1)])
FACES = np.array(
    [
        *([4, 6, 7, 5], [0, 1, 3, 2], [8, 10, 11, 9], [0, 4, 5, 1], [4, 8, 9, 5], [2, 3, 7, 6]),
        *([6, 7, 11, 10], [0, 2, 6, 4], [4, 6, 10, 8], [1, 5, 7, 3], [5, 9, 11, 7]),
    ]
)
FIELD = """speed 2; more { a #eval{ 2*$speed }; "b.*" (1 2); }
#include "<constant>/transportProperties"
#if $speed\n dimensions [0 1 -1 0 0 0 0];\n#else\n dimensions [m/s];\n#endif
internalField nonuniform List<vector> 2((1 0 0) (2 0 0));
boundaryField { in { type fixedValue; value uniform ($more.a 0 0); }
"(out|x)" { type inletOutlet; inletValue nonuniform List<vector> 1{(0 0 0)}; }
wall { type noSlip; } #includeEtc "caseDicts/setConstraintTypes" }"""
BOUNDARY = """3(in { type patch; nFaces 1; startFace 1; } out { type patch; nFaces 1; startFace 2; }
walls { type wall; inGroups List<word> 1(wall); nFaces 8; startFace 3; })"""
SPEED = "system/design:inletSpeed"


def substitute(path, pattern, text):
    changed, count = re.subn(pattern, text, path.read_text())
    assert count
    path.write_text(changed)


def coarse_step(folder, speed):
    """The demo's step with 360 cells, meshed and not solved."""
    unwanted = shutil.ignore_patterns("polyMesh", "[1-9]*")
    shutil.copytree(DEMO / "step", folder, ignore=unwanted)
    sizes = {"nInlet .*": "nInlet 8;", "nStep .*": "nStep 5;", r"\(26 ": "(6 ", r"\(120 ": "(24 "}
    for pattern, text in sizes.items():
        substitute(folder / "system/blockMeshDict", f"(?m)^{pattern}|(?<= ){pattern}(?=\\$)", text)
    substitute(folder / "system/design", r"(?m)^inletSpeed.*", f"inletSpeed {speed};")
    foam(folder, "blockMesh")
    return folder


@functools.cache
def solved_steps():
    """Eight coarse steps, which tests share and must not change."""
    cases = [coarse_step(Path(_SCRATCH.name, f"u{speed}"), speed) for speed in range(10, 26, 2)]
    for case in cases:
        foam(case, "simpleFoam")
    return cases


def slab(folder, hot, conductivity="uniform 1", cells=20, wall=None):
    """Conduction from a hot wall to one at 300 K, solved. `wall` replaces the hot condition."""
    files = {
        "system/blockMeshDict": f"""
            vertices ((0 0 0) (1 0 0) (1 1 0) (0 1 0) (0 0 1) (1 0 1) (1 1 1) (0 1 1));
            blocks (hex (0 1 2 3 4 5 6 7) ({cells} 4 1) simpleGrading (1 1 1));
            boundary (hot {{ type wall; faces ((0 4 7 3)); }}
                cold {{ type wall; faces ((1 2 6 5)); }}
                sides {{ type wall; faces ((0 1 5 4) (3 7 6 2)); }});""",
        "system/controlDict": """application laplacianFoam; startFrom startTime; startTime 0;
            stopAt endTime; endTime 2; deltaT 1; writeControl timeStep; writeInterval 2;
            writePrecision 10;""",
        "system/fvSchemes": """ddtSchemes { default steadyState; } divSchemes { default none; }
            gradSchemes { default Gauss linear; }
            laplacianSchemes { default Gauss harmonic corrected; }""",
        "system/fvSolution": """SIMPLE {}
            solvers { T { solver PCG; preconditioner DIC; tolerance 1e-12; relTol 0; } }""",
        "constant/transportProperties": "DT 1;",
    }
    for name, text in files.items():
        write_foam(folder / name, "dictionary", text)
    wall = wall or f"type fixedValue; value uniform {hot};"
    write_foam(
        folder / "0/T",
        "volScalarField",
        f"""dimensions [0 0 0 1 0 0 0]; internalField uniform 300; boundaryField {{
            hot {{ {wall} }} cold {{ type fixedValue; value uniform 300; }}
            sides {{ type zeroGradient; }} defaultFaces {{ type empty; }} }}""",
    )
    if conductivity:
        text = 'boundaryField { ".*" { type zeroGradient; } defaultFaces { type empty; } }'
        field = write_foam(folder / "0/DT", "volScalarField", text)
        append(field, f"dimensions [0 2 -1 0 0 0 0]; internalField {conductivity};")
    foam(folder, "blockMesh")
    foam(folder, "laplacianFoam")
    return folder


def dam_break(folder):
    """Sixteen frames of a collapsing column in a tank of 144 cells, open at the top."""
    files = {
        "system/blockMeshDict": """
            vertices ((0 0 0) (1 0 0) (1 1 0) (0 1 0) (0 0 1) (1 0 1) (1 1 1) (0 1 1));
            blocks (hex (0 1 2 3 4 5 6 7) (12 12 1) simpleGrading (1 1 1));
            boundary (top { type patch; faces ((3 7 6 2)); }
                tank { type wall; faces ((0 4 7 3) (1 2 6 5) (0 1 5 4)); });""",
        "system/controlDict": """application interFoam; startFrom latestTime; stopAt endTime;
            endTime 0.48; deltaT 0.005; writeControl timeStep; writeInterval 6;
            maxCo 1; maxAlphaCo 1;""",
        "system/fvSchemes": """ddtSchemes { default Euler; } gradSchemes { default Gauss linear; }
            divSchemes { default Gauss linear; div(rhoPhi,U) Gauss upwind;
                div(phi,alpha) Gauss vanLeer; }
            laplacianSchemes { default Gauss linear orthogonal; }""",
        "system/fvSolution": """PIMPLE { momentumPredictor no; nCorrectors 2; } solvers {
            alpha.water { nAlphaCorr 1; nAlphaSubCycles 2; cAlpha 1; }
            "p.*" { solver PCG; preconditioner DIC; tolerance 1e-10; } }""",
        "system/setFieldsDict": """defaultFieldValues (); regions (boxToCell {
            box (0 0 0) (0.35 0.4 1); fieldValues (volScalarFieldValue alpha.water 1); });""",
        "constant/transportProperties": """phases (water air); sigma 0;
            water { transportModel Newtonian; nu 1e-3; rho 1000; }
            air { transportModel Newtonian; nu 1e-3; rho 1; }""",
        "constant/turbulenceProperties": "simulationType laminar;",
    }
    for name, text in files.items():
        write_foam(folder / name, "dictionary", text)
    gravity = "dimensions [0 1 -2 0 0]; value (0 -9.81 0);"
    write_foam(folder / "constant/g", "uniformDimensionedVectorField", gravity)
    fields = {
        "U": ("Vector", "0 1 -1", "(0 0 0)", "pressureInletOutletVelocity", "noSlip"),
        "p_rgh": ("Scalar", "1 -1 -2", 0, "totalPressure; p0 uniform 0", "fixedFluxPressure"),
        "alpha.water": ("Scalar", "0 0 0", 0, "inletOutlet; inletValue uniform 0", "zeroGradient"),
    }
    for name, (kind, powers, value, top, tank) in fields.items():
        text = f"""dimensions [{powers} 0 0]; internalField uniform {value}; boundaryField {{
            top {{ type {top}; value uniform {value}; }} defaultFaces {{ type empty; }}
            tank {{ type {tank}; value uniform {value}; }} }}"""
        write_foam(folder / "0" / name, f"vol{kind}Field", text)
    for program in ("blockMesh", "setFields", "interFoam"):
        foam(folder, program)
    return folder


def listed(values):
    return f"nonuniform List<scalar> {len(values)} ({' '.join(map(str, values))})"


def with_mapped_inlet(case):
    """Gives the inlet the patch type that a recycling inlet has."""
    boundary = case / "constant/polyMesh/boundary"
    substitute(boundary, r"(inlet\s*\{\s*type\s+)patch;", r"\1mappedPatch;")
    return case


def control(name, condition, more=""):
    kind = "type runTimeControl; libs (utilityFunctionObjects);"
    return f"{name} {{ {kind} conditions {{ c {{ {condition} }} }} {more} }}"


def two_cells(case, encoding):
    def listed(values, item):
        opening, closing = writer.list_brackets(len(values), encoding)
        return opening + b"".join(writer.encode_rows(np.array(values), item, encoding)) + closing

    compact = listed(range(0, 45, 4), "label") + listed(FACES.ravel(), "label")
    plain = f"11({' '.join('4({} {} {} {})'.format(*face) for face in FACES)})".encode()
    mesh = case / "constant" / "polyMesh"
    write_foam(mesh / "boundary", "polyBoundaryMesh", BOUNDARY)
    for name, kind, body in [
        ("points", "vectorField", listed(POINTS, "vector")),
        ("faces", *(("faceCompactList", compact) if encoding.binary else ("faceList", plain))),
        ("owner", "labelList", listed([0, 0, 1, *[0, 1] * 4], "label")),
        ("neighbour", "labelList", listed([1], "label")),
    ]:
        (mesh / name).write_bytes(
            writer.header(kind, name, encoding).replace(b"arch", b"note") + body
        )
    write_foam(case / "0" / "U", "volVectorField", FIELD)
    write_foam(case / "constant" / "transportProperties", "dictionary", "nu [0 2 -1 0 0] 1e-5;")


def unsolved_flow(folder, **fields):
    """The initial fields, taken as a prediction."""
    case = adapters.open_case(folder)
    return Flow(case, {n: case.field(n) for n in case.field_names()} | fields, case.times[0])


def speeds(*values):
    return {f"at{value}": {SPEED: value} for value in values}
