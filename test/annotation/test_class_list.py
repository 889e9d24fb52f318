import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_seg_ros.annotation.class_files import Entry
from rgbd_seg_ros.annotation.class_list import ClassList, read_class_list
from rgbd_seg_ros.core.classes import name_key
from rgbd_seg_ros.core.errors import DataError
from rgbd_seg_ros.outputs.class_csv import write_class_csv

RED, BLUE = (255, 0, 0), (0, 16, 255)


@pytest.fixture
def table(tmp_path):
    def read(suffix, text):
        path = tmp_path / f"classes.{suffix}"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_class_list(path).table({})

    return read


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("txt", "cup\npower cable"),
        ("txt", "\ufeff# Mine\r\n\r\nBackground\r\n cup \r\npower\xa0cable  # thin\r\n"),
        ("txt", "cup, power cable"),
        ("txt", "- cup\n- power cable\n"),
        ("txt", "__ignore__\n_background_\ncup\npower cable\n"),
        ("txt", "0 void\n1 cup\n2 power cable\n255 ignore"),
        ("txt", "2: power cable\n1: cup\n"),
        ("txt", "1. cup\n2. power cable\n"),
        ("txt", "power cable 2\ncup 1\n"),
        ("txt", "id name\n1 cup\n2 power cable\n"),
        ("csv", "name\ncup\npower cable\n"),
        ("csv", "2,power cable\n1,cup\n"),
        ("csv", "My classes;;\n;;\nClass Name;Notes;Class ID\npower cable;a, b;2.0\ncup;;1.0\n"),
        ("csv", 'sep=,\n"label","name"\n"1","cup"\n"2","power cable"\n'),
        ("tsv", "1\tcup\n2\tpower cable\n"),
        ("yaml", "[cup, power cable]"),
        ("yaml", "nc: 2\nnames:\n  2: power cable\n  1: cup\n"),
        ("yml", "power cable: 2\ncup: 1\n"),
        ("yaml", "label_names:\n- {label: 2, name: power cable}\n- {label: 1, name: cup}\n"),
        ("json", '{"classes": [{"name": "cup"}, {"name": "power cable"}]}'),
    ],
)
def test_names_and_ids(table, suffix, text):
    classes = table(suffix, text)
    assert (classes.ids, classes.names) == ((0, 1, 2), ("background", "cup", "power cable"))


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("txt", "cup #FF0000\ncable #0010ff"),
        ("txt", "1 cup 255 0 0\n2 cable 0 16 255"),
        ("txt", "cup (255, 0, 0)\ncable: 0,16,255"),
        (
            "txt",
            "# label:color_rgb:parts:actions\nbackground:0,0,0::\ncup:255,0,0::\ncable:0,16,255::",
        ),
        ("csv", "name,r,g,b\ncup,255,0,0\ncable,0,16,255"),
        ("csv", 'id,name,colour\n1,cup,255,0,0\n2,cable,"(0, 16, 255)"'),
        ("csv", "1,cup,255,0,0\n2,cable,0,16,255"),
        ("csv", "color,name\n#ff0000,cup\n#0010ff,cable"),
        ("csv", "cup,255,0,0\ncable,0,16,255"),
        ("csv", "name;color\ncup;red\ncable;0010FF"),
        ("yaml", "cup: [255, 0, 0]\ncable: '#0010ff'"),
        ("yaml", "cup: #ff0000\ncable: #0010ff"),
        ("yaml", "cup: {id: 1, color: [255, 0, 0]}\ncable: {id: 2, colour: 0x0010ff}"),
    ],
)
def test_colours(table, suffix, text):
    classes = table(suffix, text)
    assert classes.names == ("background", "cup", "cable")
    assert classes.colors == ((0, 0, 0), RED, BLUE)


@pytest.mark.parametrize(
    ("suffix", "text", "names"),
    [
        ("yaml", "- no\n- 007\n- null\n- 1e3", ("no", "007", "null", "1e3")),
        ("txt", "zone 1\nzone 2", ("zone 1", "zone 2")),
        ("txt", "label\n3d printer\nTür", ("label", "3d printer", "Tür")),
        ("csv", 'id,name\n1,"nuts, bolts"\n2,NA', ("nuts, bolts", "NA")),
    ],
)
def test_names_stay_as_typed(table, suffix, text, names):
    assert table(suffix, text).names[1:] == names


def test_a_class_may_have_id_0(table):
    assert table("csv", "0,wall\n1,floor").names == ("wall", "floor", "background")


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        ("txt", "", "no class"),
        ("txt", "Cup\ncup", "same name"),
        ("txt", "Mine\n1 cup\n2 box", "title"),
        ("txt", "cup #000000", "black"),
        ("txt", "Tür".encode("utf-16"), "UTF-8"),
        ("txt", "\n".join(f"c{n}" for n in range(255)), "at most 254"),
        ("csv", "id,name\n1,cup\n,box", "has an id"),
        ("csv", "id,name\n1,cup\n300,box", "Line 3.*'300'"),
        ("csv", "id,name\n1,nuts, bolts", "quotes"),
        ("csv", "name,color\ncup,1 2 300", "colour '1 2 300'"),
        ("csv", "cup,#ff0000\nbox,#ff0000", "same colour"),
        ("yaml", "1: cup\n1: box", "same id"),
        ("yaml", "a: [b", "not YAML"),
    ],
)
def test_what_is_unclear_is_refused(table, suffix, text, cause):
    with pytest.raises(DataError, match=rf"classes\.{suffix}.*{cause}"):
        table(suffix, text)


def test_made_colours_are_distinct(table):
    assert len(set(table("txt", "\n".join(f"c{n}" for n in range(254))).colors)) == 255


NAMES = st.text('abÜ1 ,;:"#=-', min_size=1, max_size=8).map(lambda name: " ".join(name.split()))


@given(names=st.lists(NAMES.filter(bool), min_size=1, max_size=6, unique_by=name_key))
def test_our_own_csv_reads_back(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("list") / "classes.csv"
    classes = ClassList([Entry(name) for name in names], path).table({})
    write_class_csv(path, classes)
    assert read_class_list(path).table({}) == classes


@given(text=st.text('ab1 0\n\t,;:"#-[]{}', max_size=30), suffix=st.sampled_from(["txt", "yaml"]))
def test_any_text_gives_classes_or_an_error_that_names_the_file(tmp_path_factory, text, suffix):
    path = tmp_path_factory.mktemp("list") / f"classes.{suffix}"
    path.write_text(text)
    try:
        sound = "background" in read_class_list(path).table({}).names
    except DataError as error:
        sound = str(path) in str(error)
    assert sound


def test_our_csv_holds_no_formula(tmp_path):
    path = tmp_path / "classes.csv"
    write_class_csv(path, ClassList([Entry("=1+1"), Entry("a=b")], path).table({}))
    assert [line.split(",")[1] for line in path.read_text().splitlines()[2:]] == ["'=1+1", "a=b"]


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("txt", "a" * 300_000, "over 256 kB"),
        ("csv", "a\n" * 6000, "6000 lines"),
        ("yaml", "[" * 5000, "not YAML"),
    ],
    ids=["size", "lines", "nesting"],
)
def test_a_list_past_the_limits_is_refused(table, suffix, text, message):
    with pytest.raises(DataError, match=message):
        table(suffix, text)
