import re
import subprocess
import sys
from pathlib import Path


def test_the_paper_builds_from_the_stored_results_in_six_to_eight_pages(tmp_path):
    pdf = tmp_path / "paper.pdf"
    command = [sys.executable, "-m", "paper", "--out", pdf]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
    assert 6 <= len(re.findall(rb"/Type\s*/Page\b", pdf.read_bytes())) <= 8
