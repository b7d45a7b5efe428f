import sys

from freightfeed.cli.terminal import show_table


def test_a_narrow_terminal_does_not_break_up_an_id(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    show_table(("ID", "FILE"), [("168ad013c3be1cf8e092ce39", "a.xml"), ("運賃", None)])
    assert capsys.readouterr().out.splitlines() == [
        "ID                        FILE",
        "168ad013c3be1cf8e092ce39  a.xml",
        "運賃",
    ]
