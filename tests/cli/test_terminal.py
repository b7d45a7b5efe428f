import sys

from freightfeed.cli.terminal import show, show_table, tell


def test_a_narrow_terminal_does_not_break_up_an_id(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    show_table(("ID", "FILE"), [("168ad013c3be1cf8e092ce39", "a.xml"), ("運賃", None)])
    assert capsys.readouterr().out.splitlines() == [
        "ID                        FILE",
        "168ad013c3be1cf8e092ce39  a.xml",
        "運賃",
    ]


def test_no_control_character_reaches_the_terminal(capsys):
    show("a\x1b[2J")
    tell("a\x1b[2J")
    show_table(["ID"], [["a\x1b[2J\nb"]])
    out, err = capsys.readouterr()
    assert ("\x1b" in out + err, out.count("\n")) == (False, 3)
