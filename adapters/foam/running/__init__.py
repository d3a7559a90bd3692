"""Running the real solver, always on a working copy.

The workflows start from `solver.Solver`, and from `template.Template` for a sweep's designs.

- Another OpenFOAM application needs no code: `Solver` runs the one that controlDict names.
- Another way to launch it, such as a script or a scheduler, belongs in `runs.run_solver`.
- A solver that is not OpenFOAM gets a package beside `adapters.foam`, with a case class and a
  class that has the methods of `Solver`. The workflows know nothing else of a solver's files.
"""

from adapters.foam.running.agreement import ALIKE, Agreement, ColdRun
from adapters.foam.running.parameters import Design, Parameter, Value
from adapters.foam.running.processes import Processes
from adapters.foam.running.runs import Run
from adapters.foam.running.settling import Baseline, Continuation
from adapters.foam.running.solver import RunPlan, Solver
from adapters.foam.running.template import Template
