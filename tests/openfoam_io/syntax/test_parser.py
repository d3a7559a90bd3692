import gzip
import math
import time

import pytest

from openfoam_io import InputError, read_dictionary


@pytest.fixture
def read(tmp_path):
    def parse(text, **files):
        (tmp_path / "system").mkdir(exist_ok=True)
        for name, content in {"main": text, **files}.items():
            data = content if isinstance(content, bytes) else content.encode()
            (tmp_path / "system" / name).write_bytes(data)
        return read_dictionary(tmp_path / "system" / "main")

    return parse


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x 1; x 2;", 2),
        ("x /* a ; */ 1e-3 // b }\n;;", 1e-3),
        ("x (1 (2 3) word);", [1, [2, 3], "word"]),
        ("x div((a*T(b)));", "div((a*T(b)))"),
        ('x "a;b";', "a;b"),
        ("a 4; x $a;", 4),
        ("a 4; x ${a};", 4),
        ("a-b 4; x $a-b;", 4),
        ("a { b 4; } x $a.b;", 4),
        ("a { b 4; } x $:a.b;", 4),
        ("a { b 4; } x $/a/b;", 4),
        ("a { b 4; } x $!a/b;", 4),
        ("a { b 4; } n b; x ${a.${n}};", 4),
        ("a 1; s { a 2; t $..a; u $../a; } x ($s.t $s.u $s.a);", [1, 1, 2]),
        ("a { y 1; } a { z 2; } x ($a.y $a.z);", [1, 2]),
        ("a { x 7; } $a;", 7),
        ("x ${NOT_SET_ANYWHERE:-3};", 3),
        ("a 3; x #eval{ 2*$a + sqrt(16) };", 10),
        ('a 3; x #eval "$a/2";', 1.5),
        ("a 3; x ${{ $a - 1 }};", 2),
        ("x #eval #{ degToRad(180) #};", math.pi),
        ("v (3 4 0); x #eval{ mag($[(vector)v]) };", 5),
        ("v (3 4 0); x #eval{ 2*vector(1, 0, $v.y()) };", [2, 0, 8]),
        ('x #calc "7/2";', 3),
        ('a 7; x #calc "$a/2.0 + Foam::sqr(2)";', 7.5),
        ("a 2; x #neg $a;", -2),
        ("x 1; #default x 2;", 1),
        ("x 1; #inputMode protect\nx 2;", 1),
        ("y 1; x 2; #remove y\n", 2),
        ("a on;\n#if $a\nx 1;\n#else\nx 2;\n#endif\n", 1),
        ("a 1;\n#if #eval{ $a > 2 }\nx 1;\n#elif 0\nx 2;\n#else\nx 3;\n#endif\n", 3),
        ("a b;\n#ifeq $a b\nx 1;\n#endif\n", 1),
        ('#includeIfPresent "absent"\n#includeFunc probes(p, U)\nx 1;', 1),
        ("y #codeStream { code #{ os << 1; } #}; }; x 1;", 1),
        ("\ufeff// caf\u00e9\r\nx\r\n  5;\r\n", 5),
        (b"// caf\xe9\nx 5;", 5),
    ],
)
def test_values(read, text, expected):
    assert read(text)["x"] == expected


def test_the_last_pattern_applies_unless_the_name_is_there(read):
    content = read('"(U|k).*" 1; "k[[:digit:]]" 2; k1 3;')
    assert [content.get(key) for key in ("UFinal", "k2", "k1", "p")] == [1, 2, 3, None]


def test_includes(read):
    text = (
        '#include "one"\n#include "<system>/two"\n#include "$FOAM_CASE/system/three"\nx ($a $b $c);'
    )
    assert read(text, one="a 1;", two="b $a;", **{"three.gz": gzip.compress(b"c 3;")})["x"] == [
        1,
        1,
        3,
    ]


@pytest.mark.parametrize(
    "value",
    [
        '#calc "system(1)"',
        "#eval{ __import__('os').getpid() }",
        "#eval{ 9**9**9 }",
        "#codeStream { code #{ #}; }",
        "$missing",
        "(1 $missing 0)",
    ],
)
def test_what_cannot_be_evaluated_fails_only_when_used(read, value):
    content = read(f"inlet {{ speed {value}; }} other 1;")
    assert content["other"] == 1
    with pytest.raises(InputError, match="main: inlet/speed cannot be evaluated"):
        content["inlet"]["speed"]


def test_entries_under_an_unknown_condition_are_unknown(read):
    content = read("#if $missing\nx 1;\n#else\nx 2;\n#endif\ny 3;")
    assert content["y"] == 3
    with pytest.raises(InputError, match="under an #if"):
        content["x"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a 1;\nb (1 2", "line 2: the file is cut off"),
        ("a { b 1;", "cut off"),
        ("a 1; /* never closed", "unclosed"),
        ('#include "absent"', "absent is missing"),
        ('#include "main"', "form a loop"),
        ("a " + "(" * 10_000, "nest more than 64"),
        ("a {" * 10_000, "nest more than 64"),
        ("a (1 1);" + "a ($a $a);" * 60, "macros expand"),
        ("a { b 1; }" + "".join(f"a {{ c{i} {{ $a; }} }}" for i in range(60)), "macros expand"),
        ("a List<scalar> 999999999999 (1 2);", "too short for a list"),
        ("a List<scalar> 3 (1 2 nan);", "expected a number, found 'nan"),
        ("a List<scalar> 3 (1 2);    ", "has 2 items, not the stated 3"),
        ("a List<vector> 2 ((1 2) (3 4 5 6));", "is not a vector"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_files_are_refused_at_once(read, text, cause):
    read("a List<scalar> 1(1);")
    started = time.monotonic()
    with pytest.raises(InputError, match=f"main: .*{cause}"):
        read(text)
    assert time.monotonic() - started < 10


def test_gzip_bombs_are_refused(read):
    with pytest.raises(InputError, match=r"bomb\.gz: expands to over 256 MiB"):
        read('#include "bomb"', **{"bomb.gz": gzip.compress(b" " * 2**24) * 40})


def test_a_function_object_from_a_template_with_arguments(read):
    call = "#includeFunc probe(name=wake, /* a, b */ at=(1 2 3), options/order=2)\n"
    content = read(call, probe="type probes; at (0 0 0); locations ($at); options { order 1; }")
    wake = content.section("wake")
    assert (wake["at"], wake["options"]["order"], wake["type"]) == ([1, 2, 3], 2, "probes")
    span = wake.entries["at"].value_span
    assert content.path.read_text()[span] == "(1 2 3)"
