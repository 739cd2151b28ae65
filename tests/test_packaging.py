import json
import subprocess

from builders import EXAMPLE, ROOT, program


def test_wheel_runs_outside_the_checkout_without_pytorch(tmp_path):
    uv = program("uv")
    subprocess.run([uv, "build", "-q", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    run = [uv, "run", "-q", "--isolated", "--no-project", "--with", *tmp_path.glob("*.whl")]

    def output(*command):
        return subprocess.check_output([*run, *command], cwd=tmp_path, encoding="utf-8")

    output("plait", "transcribe", EXAMPLE, "-m", "tiny", "-o", "a.html", "-o", "a.json")
    assert json.loads((tmp_path / "a.json").read_bytes())["segments"]
    (tmp_path / "t.txt").write_text("मी घरी जात आहे", encoding="utf-8")
    assert "आहे/mr" in output("plait", "tag", "t.txt", "-l", "hi,mr")
    output("plait", "lexicon", "build", "t.txt", "-l", "hi,mr", "-o", "lexicon.tsv")
    assert "aː_mr ɦ_mr eː_mr" in (tmp_path / "lexicon.tsv").read_text(encoding="utf-8")
    refusal = subprocess.run([*run, "plait", "serve"], cwd=tmp_path, capture_output=True)
    assert (refusal.returncode, b"plait[server]" in refusal.stderr) == (2, True)
    find = "import importlib.util as u; print(u.find_spec('torch'), u.find_spec('pytest'))"
    assert output("python", "-c", find).split() == ["None", "None"]
