"""Plain arithmetic in #eval and #calc. Nothing is compiled or run: only these operations exist."""

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np

_MAX_LENGTH = 10_000
_FROM_MATH = "sqrt cbrt exp log log10 sin cos tan asin acos atan atan2 sinh cosh tanh hypot"
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    **{name: lambda x: float(np.linalg.norm(x)) for name in ("mag", "abs", "fabs")},
    "pow": math.pow,
    "floor": lambda x: float(math.floor(x)),
    "ceil": lambda x: float(math.ceil(x)),
    "round": lambda x: math.copysign(math.floor(abs(x) + 0.5), x),
    "sqr": lambda x: float(x) * x,
    "pow3": lambda x: float(x) ** 3,
    "magSqr": lambda x: float(np.dot(x, x)),
    "sign": lambda x: 1.0 if x >= 0 else -1.0,
    "min": min,
    "max": max,
    "pi": lambda: math.pi,
    "degToRad": lambda x=1.0: math.radians(x),
    "radToDeg": lambda x=1.0: math.degrees(x),
    "scalar": float,
    "label": int,
    "bool": bool,
    "vector": lambda x, y, z: np.array([x, y, z], float),
}
_CONSTANTS = {"pi": math.pi, "M_PI": math.pi, "twoPi": math.tau, "true": True, "false": False}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: math.fmod,
    ast.BitAnd: np.dot,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def evaluate(expression: str, integer_division: bool) -> float | list[float]:
    """The number or vector that an expression gives, once its macros are expanded.

    With `integer_division`, 1/2 is 0, as in the C++ of #calc. Raises ValueError if the expression
    is not plain arithmetic or its value is not finite.
    """
    if len(expression) > _MAX_LENGTH:
        raise ValueError("it is too long")
    text = re.sub(r"//[^\n]*|/\*.*?\*/|\b\w+::", "", expression, flags=re.DOTALL)
    text = " ".join(text.replace("&&", " and ").replace("||", " or ").split()).rstrip(";")
    try:
        with np.errstate(all="raise"):
            value = np.asarray(_value(ast.parse(text, mode="eval").body, integer_division), float)
    except (SyntaxError, TypeError, LookupError, ArithmeticError, RecursionError, MemoryError):
        raise ValueError("it is not plain arithmetic") from None
    if not np.isfinite(value).all():
        raise ValueError("it is not finite")
    return value.tolist()


def _value(node: ast.expr, integer_division: bool) -> Any:
    def of(child: ast.expr) -> Any:
        return _value(child, integer_division)

    match node:
        case ast.Constant(value=int() | float() as number):
            return number if integer_division else float(number)
        case ast.Name(id=name):
            return _CONSTANTS[name]
        case ast.UnaryOp(op=sign, operand=operand):
            return _OPERATORS[type(sign)](of(operand))
        case ast.BinOp(left=left, op=operation, right=right):
            first, second = of(left), of(right)
            result = _OPERATORS[type(operation)](first, second)
            return int(result) if isinstance(first, int) and isinstance(second, int) else result
        case ast.Compare(left=left, ops=[comparison], comparators=[right]):
            return _OPERATORS[type(comparison)](of(left), of(right))
        case ast.BoolOp(op=junction, values=values):
            return (all if isinstance(junction, ast.And) else any)(map(of, values))
        case ast.Call(func=ast.Attribute(value=vector, attr="x" | "y" | "z" as axis), args=[]):
            return float(of(vector)["xyz".index(axis)])
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            return _FUNCTIONS[name](*map(of, arguments))
    raise TypeError(type(node).__name__)
