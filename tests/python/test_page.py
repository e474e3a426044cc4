"""A batch's page, as headless Chromium shows it."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pydicom
import pytest
from detector import FAULTS, Panel, load_json, save, tomoprep_command

# Runs in the page after `steps`, and leaves each row's cells in the title.
PROBE = """<script>
const click = title => [...document.querySelectorAll("th button")]
  .find(button => button.textContent === title).click();
const type = text => {
  document.querySelector("#search").value = text;
  document.querySelector("form").dispatchEvent(new Event("input"));
};
const rows = () => [...document.querySelectorAll("tbody tr")].map(row => ({
  cells: [...row.cells].map(cell => cell.innerText), troubled: row.className !== "",
  dots: row.querySelectorAll("circle").length, width: row.querySelector("img")?.naturalWidth}));
addEventListener("load", () => document.title = JSON.stringify((() => { STEPS })()));
</script>"""


def look(page, steps="return rows();"):
    if not shutil.which("chromium"):
        pytest.skip("there is no chromium; scripts/install-dependencies.sh browser installs it")
    probed = Path("probed.html").resolve()
    probed.write_text(Path(page).read_text() + PROBE.replace("STEPS", steps))
    options = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    command = [
        "chromium",
        *options.split(),
        f"--user-data-dir={probed.parent}/profile",
        probed.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


def names(rows):
    return [row["cells"][1] for row in rows]


def plant(path, fault):
    study = pydicom.dcmread(path)
    frames = study.pixel_array
    if fault == "dose":
        dark = np.percentile(frames, 0.5)
        frames = (dark + (frames - dark) / 20).astype(np.uint16)
    elif fault == "short":
        frames = frames[:-1]
        study.NumberOfFrames = len(frames)
        del study.PerFrameFunctionalGroupsSequence[-1]
    else:
        frames = FAULTS[fault](frames, 5)
    study.PixelData = frames.tobytes()
    study.save_as(path)


def test_six_planted_faults_head_a_batch_of_thirty(folder):
    faults = {3: "blank", 8: "partial", 13: "duplicate", 17: "motion", 22: "dose", 29: "short"}
    Path("archive").mkdir()
    for number in range(30):
        size = "264x336" if number in (17, 18) else "110x140"
        tomoprep_command(
            f"phantom --no-step -o scan --overwrite --size {size} --views 11 --seed {number}"
            f" --uniform --defects 0 --air-counts {8000 + 150 * number} --dicom multiframe"
        )
        path = Path("scan/projections.dcm").rename(f"archive/{number}.dcm")
        if number in faults:
            plant(path, faults[number])
    header = pydicom.dcmread("archive/0.dcm")
    tomoprep_command("batch archive -o out --flat auto")

    first, by_level, filtered = look(
        "out/index.html",
        "const first = rows(); click('Level'); const sorted = rows(); type('DUPLICATE');"
        "return [first, sorted, rows()];",
    )
    assert sorted(names(first[:6])) == sorted(map(str, faults))
    assert [row["troubled"] for row in first] == [True] * 6 + [False] * 24
    found = {row["cells"][1]: row["cells"][3].partition(":")[0] for row in first[:4]}
    assert found == {str(number): faults[number] for number in (3, 8, 13, 17)}
    assert [row["dots"] for row in first[:6]] == [1, 1, 1, 1, 0, 0]
    assert all(row["width"] > 8 and re.fullmatch("[LR] .+", row["cells"][4]) for row in first)
    assert names(by_level)[0] == "22"
    assert names(filtered) == ["13"]
    page = Path("out/index.html").read_text()
    assert not any(str(one) in page for one in (header.PatientName, header.StudyInstanceUID))


def small_archive(files):
    Path("archive").mkdir()
    panel = Panel()
    for name in files:
        np.save(Path("archive", name), panel.read([3000] * 3))
    save(**panel.maps())
    return "batch archive -o out --dark dark.npy --flat flat.npy"


def test_names_stay_text_and_all_shards_are_there(folder):
    files = ["<img src=x onerror=alert(1)>.npy", "<!--<script>.npy", "DATA &amp; $&.npy", "d.npy"]
    line = small_archive(files)
    tomoprep_command(f"{line} --shard 0/2")
    assert "1 of 2 shards" in look("out/index.html", "return document.body.innerText;")
    tomoprep_command(f"{line} --shard 1/2")
    assert sorted(names(look("out/index.html"))) == sorted(name[:-4] for name in files)


def test_two_thousand_studies_open_at_once(folder):
    tomoprep_command(small_archive(["a.npy"]))
    page = Path("out/index.html").read_text()
    text = re.search('type="application/json">(.*?)</script>', page)[1]
    data = json.loads(text)
    data["studies"] = [data["studies"][0] | {"name": f"study {k}"} for k in range(2000)]
    Path("large.html").write_text(page.replace(text, json.dumps(data)))
    shown, found = look(
        "large.html", "const n = rows().length; type('study 1999'); return [n, rows()];"
    )
    assert shown <= 200
    assert names(found) == ["study 1999"]


def test_a_page_of_the_users_own_is_kept(folder):
    line = small_archive(["a.npy"])
    Path("out").mkdir()
    Path("out/index.html").write_text("my notes")
    assert "index.html" in tomoprep_command(line).stderr
    assert Path("out/index.html").read_text() == "my notes"
    assert load_json("out/batch-summary.json")["studies"][0]["outcome"] == "done"
