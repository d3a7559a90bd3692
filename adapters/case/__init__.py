"""What every kind of case offers, whichever files it comes from."""

from adapters.case.case import PRESSURES, SPEED, TURBULENCE, Case
from adapters.case.conditions import Conditions, TableValue, entry_of
from adapters.case.divergence import DivergedError, absurd_value, peak
from adapters.case.field_errors import mean_and_variance, ratio, relative_errors, squared_errors
from adapters.case.means import mean_name, without_statistics
from adapters.case.mesh import Boundary, RankMesh
from adapters.case.patterns import ROUNDING, Pattern, Profile, patterns_agree, uniform_value
from adapters.case.physics import Convergence, Fields, OtherFields, Physics, SetupChanges
from adapters.case.point_rows import PointRows
