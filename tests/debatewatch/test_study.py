import io
import json

import pandas as pd
import pytest
from click.testing import CliRunner

import debatewatch
from debatewatch import DebatewatchError
from debatewatch.cli import cli
from debatewatch.core.analysis import Analysis
from debatewatch.streams.store.database import Database
from debatewatch.study.inputs import find_inputs
from tests.support import store_debate

HEADER = "Date,Speaker,Party,Type,Zip,Age,Text\n"
TABLE = f"""{HEADER}2021-05-06,Jane Roe,Blue,reply,007,51,=He is a fool. He always lies.
2021-05-06,John Doe,Red,reply,12,,I will cut taxes.
2020-03-04,Moderator,,question,,,What is your plan for the schools?
2020-03-04,Jane Roe,Blue,opening,007,50,-- Build more of them. Everybody knows that it works.
"""


@pytest.fixture(scope="module")
def monitor():
    return debatewatch.Monitor.load(evidence=False)


@pytest.fixture
def run(monitor, monkeypatch, tmp_path):
    """The command line in this process, with the model that is already loaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(monitor.settings, "home", tmp_path / "home")
    monkeypatch.setenv("DEBATEWATCH_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(debatewatch.Monitor, "load", lambda: monitor)

    def invoke(line):
        done = CliRunner().invoke(cli, line.split(), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return invoke


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "debates" / "more").mkdir(parents=True)
    (folder.parent / "table.csv").write_text(TABLE)
    (folder.parent / "photo.png").write_bytes(b"\x89PNG")
    (folder / "2019-01-02.txt").write_text("POE: Good evening.\nLOE: Thank you.\nPOE: Begin.")
    return folder.parent


def test_a_folder_becomes_one_table_with_the_users_own_columns(monitor, folder):
    table = debatewatch.analyze_table(folder, monitor=monitor, moderators=["Poe"])
    assert table.groupby("debate", sort=False).size().to_dict() == {
        "2019-01-02": 3,
        "table-2020-03-04": 3,
        "table-2021-05-06": 3,
    }
    assert table["date"].dt.year.unique().tolist() == [2019, 2020, 2021]
    assert table["role"][[0, 3]].tolist() == ["moderator"] * 2
    assert table["party"].fillna("").tolist() == [""] * 4 + ["Blue"] * 4 + ["Red"]
    own = table.loc[4, ["own_Type", "Zip", "Age", "file"]]
    assert own.tolist() == ["opening", "007", 50, "table.csv"]
    assert (table["finding"] == table["type"].where(table["flagged"], "none")).all()
    alone = monitor.analyze(folder / "table.csv", date="2021-05-06")
    assert table["probability"].tolist()[6:] == [each.probability for each in alone]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "jsonl"])
def test_each_format_gives_the_same_rates_and_is_not_read_as_more_debates(run, folder, ending):
    expected = debatewatch.rates(
        debatewatch.analyze_table(folder), by=["Party", "year"], types=True
    )
    for _ in range(2):
        run(f"analyze debates --output debates/all.{ending}")
    printed = run(f"rates debates/all.{ending} --by Party --by year --types --json")
    found = pd.read_json(io.StringIO(printed), lines=True)
    assert found["rate"].tolist() == pytest.approx(expected["rate"].tolist())
    assert found["party"].fillna("").tolist() == expected["party"].fillna("").tolist()
    assert not list(folder.glob(".*"))


def test_a_stopped_analysis_resumes_where_it_was(run, folder, tmp_path, monkeypatch):
    run("analyze debates --output whole.csv")
    said = pd.read_csv(tmp_path / "whole.csv")["text"].tolist()
    detect, seen, fatal = Analysis.detect, [], [said[7]]

    def stopping(self, window):
        seen.append(window.sentence.text)
        if window.sentence.text in fatal:
            raise RuntimeError("stopped")
        return detect(self, window)

    monkeypatch.setattr(Analysis, "detect", stopping)
    with pytest.raises(RuntimeError):
        run("analyze debates --output all.csv")
    assert not (tmp_path / "all.csv").exists()
    torn = next(x for x in tmp_path.glob(".all.csv*/*.jsonl") if "Good evening" in x.read_text())
    torn.write_bytes(torn.read_bytes()[:-9])
    seen.clear()
    fatal.clear()
    run("analyze debates --output all.csv")
    assert {"Begin.", said[7]} <= set(seen)
    assert set(seen).isdisjoint(said[:2] + said[3:6])
    assert (tmp_path / "all.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_every_fault_in_a_folder_is_told_at_once_and_nothing_is_overwritten(run, folder):
    with pytest.raises(DebatewatchError, match="one of the transcripts"):
        run("analyze debates --output debates/table.csv")
    with pytest.raises(DebatewatchError, match=r"End its name with \.csv"):
        run("analyze debates --output all.xls")
    with pytest.raises(DebatewatchError, match="no speaker is named 'Nobody'"):
        run("analyze debates --output all.csv --moderator Nobody")
    (folder / "empty.txt").touch()
    (folder / "undated.txt").write_text("ROE: Hello.")
    with pytest.raises(DebatewatchError, match=r"(?s)empty.txt: it is empty.*undated.txt does not"):
        run("analyze debates --output all.csv")
    (folder / "empty.txt").unlink()
    dates = debatewatch.analyze_table(folder, date="2000-01-01").groupby("debate")["date"].first()
    assert dates.dt.year.tolist() == [2019, 2020, 2021, 2000]


def test_a_correction_is_doubted_only_if_it_fits_no_debate(folder):
    inputs = find_inputs(folder, None, data=None, speakers={"Poe": "Ann Poe", "Zed": "Al Zed"})
    assert next(inputs[0].transcript.sentences()).name == "Ann Poe"
    doubts = " ".join(str(doubt) for each in inputs for doubt in each.transcript.doubts)
    assert "'Zed'" in doubts
    assert "'Poe'" not in doubts


@pytest.fixture
def stored(run, tmp_path):
    database = Database(tmp_path / "home")
    for debate, date in (("a", "2020-01-01"), ("b", "2021-01-01")):
        said = [(("ROE", "DOE")[n // 2 % 2], f"-- Point {debate}{n}.", 0.1) for n in range(40)]
        store_debate(database, debate, said, date)


def test_stored_debates_and_their_export_give_the_same_rates(run, stored, tmp_path):
    run("export a b --output both.xlsx")
    assert (
        len(pd.read_excel(tmp_path / "both.xlsx", engine="openpyxl"))
        == len(debatewatch.stored_table())
        == 80
    )
    assert run("rates") == run("rates a b") == run("rates both.xlsx")
    assert "50.0 (50.0 to 50.0)" in run("rates a --by speaker")
    run("rates --by decade --output rates.html")
    assert "2020s" in (tmp_path / "rates.html").read_text()
    with pytest.raises(DebatewatchError, match="no column 'age'"):
        run("rates --by age")


def test_a_filled_in_sheet_corrects_the_rates_after_a_spreadsheet_saved_both(run, stored, tmp_path):
    def save(table, name):
        table.sort_values("text").to_csv(tmp_path / name, sep=";", decimal=",", index=False)

    run("export --all --output all.csv")
    run("sample all.csv --size 40 --output sheet.xlsx")
    sheet = pd.read_excel(tmp_path / "sheet.xlsx", engine="openpyxl")
    assert not {"probability", "finding", "type"} & set(sheet)
    sheet["answer"] = ["Straw man"] * 10 + ["none"] * 30
    save(sheet, "sheet.csv")
    save(pd.read_csv(tmp_path / "all.csv"), "all.csv")
    command = "rates all.csv --sample sheet.csv --by role --json"
    corrected = json.loads(run(command).splitlines()[-1])
    assert (corrected["measure"], corrected["reviewed"], corrected["rate"]) == (
        "corrected",
        40,
        125,
    )

    for wrong, cause in (("", "no answer for sentence"), ("nope", "answer 'nope' in row")):
        sheet.loc[3, "answer"] = wrong
        save(sheet, "sheet.csv")
        with pytest.raises(DebatewatchError, match=cause):
            run(command)
    with pytest.raises(DebatewatchError, match="may hold answers"):
        run("sample all.csv --output sheet.csv")
