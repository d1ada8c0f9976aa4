import numpy as np
import pandas as pd
import pytest


def test_labels_may_be_words_and_numbers(read):
    ids = ["NA", "ctrl", "ctrl", *["007"] * 6]
    assert read("".join(f"{key},1,2\n" for key in ids)).labels(1).values.tolist() == ids


def test_markers(read):
    table = read("a;b\n1;-200,0\n2;-9,99\n3;void\n4;0,5\n", missing=[-200, "-9.99", "void"])
    np.testing.assert_array_equal(table["b"], [np.nan, np.nan, np.nan, 0.5])


def test_markers_are_read_as_the_file_holds_its_numbers(read):
    commas = read("a;b\n1;-9,999\n2;0,5\n", missing=["-9,999"])
    singles = read(pd.DataFrame({"b": np.float32([-999.9, 0.5])}).to_parquet(), missing=[-999.9])
    np.testing.assert_array_equal([commas["b"], singles["b"]], [[np.nan, 0.5]] * 2)


def test_an_ambiguous_comma_needs_the_flag(read):
    text = "a\tb\n1\t1,234\n2\t2,500\n"
    with pytest.raises(ValueError, match="--decimal"):
        read(text)["b"]
    assert read(text, decimal="comma")["b"].tolist() == [1.234, 2.5]
    assert read(text, decimal="point")["b"].tolist() == [1234, 2500]


def test_mixed_units_are_refused(read):
    with pytest.raises(ValueError, match=r"mixes units \(V, mV\)"):
        read("a,b\n1,5 V\n2,7 mV\n")["b"]
    with pytest.raises(ValueError, match=r"mixes units \(k, none\)"):
        read("a,b\n1,900\n2,1.2k\n3,1.5k\n")["b"]


def test_large_integers_keep_every_digit(read):
    column = read("t,y\n1700000000000000001,1\n\n,2\n1700000000000000002,3\n").column("t")
    assert column.values[column.known].tolist() == [1700000000000000001, 1700000000000000002]


def test_keys(read):
    table = read("Force [N],T,t,10\n1,2,3,4\n5,6,7,8\n")
    keys = ["force [n]", "FORCE", "T", "t", "2", 3, "10"]
    assert [table.place(key) for key in keys] == [0, 0, 1, 2, 1, 2, 3]
    with pytest.raises(ValueError, match=r"no column '0'[\s\S]*1  Force \[N\]"):
        table.place("0")
    with pytest.raises(ValueError, match="several columns called 'a'"):
        read("a,a\n1,2\n").place("a")


def test_names_beat_units(read):
    table = read("TIMESTAMP,Ts,N [count]\nTS,C,%\n,Smp,n\n1,2,3\n4,5,6\n")
    assert table.names == ["TIMESTAMP", "Ts", "N [count]"]
    assert [table.place(key) for key in ("Ts", "TS", "n", "%")] == [1, 1, 2, 2]


def test_equal_columns_of_one_name_are_one(read):
    table = read("Year,Jan,Year\n1990,5,1990\n1991,7,1991\n")
    assert (table.column("year").name, table.value_keys()) == ("Year", [1, 2])
    assert table[3].tolist() == [1990, 1991]


def test_text_comes_as_labels_with_its_gaps(read):
    table = read("site,age,z\n NA ,30,1\n,,2\n?,41,3\nb,52,4\n", missing=["?"])
    assert table["site"].tolist() == ["NA", None, None, "b"]
    assert (table.value_keys(), table.other_keys()) == ([2, 3], [1])
    expected = {"site": pd.Categorical(["NA", None, None, "b"]), "age": [30, np.nan, 41, 52]}
    frame = pd.concat([table.variable(key).series() for key in (1, 2)], axis=1)
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected))
