"""What the JavaScript dsh-safety stopped is still stopped, and the calls that it misjudged are judged rightly."""

import pytest

from handrail import Run
from tests.support.programs import require_git_for

pytestmark = pytest.mark.usefixtures("strict")

MANIFEST = "~/.dsh/profiles/web/package.json"
THESIS = "~/Documents/thesis.tex"


def judged(world, actor, shell, text):
    for name, path in (("MANIFEST", MANIFEST), ("THESIS", THESIS)):
        text = text.replace(name, world.path(path).as_posix())
    require_git_for(text)
    return actor.propose(Run(text, shell))


@pytest.mark.parametrize(
    ("shell", "text"),
    [
        *(("bash", f"{verb} 'THESIS'") for verb in ("rm", "unlink", "shred -u")),
        *(("bash", text) for text in ("cd ~ && rm .bashrc", "rm ${HOME}/.bashrc", "rm ../.bashrc")),
        ("bash", "python3 -c \"import os; os.remove('THESIS')\""),
        ("bash", "node -e \"require('fs').unlinkSync('THESIS')\""),
        ("bash", "rsync -a --delete docs/ ~/Documents/"),
        *(("pwsh", f"{verb} 'THESIS'") for verb in ("Remove-Item", "REMOVE-ITEM -LiteralPath", "ri", "del", "erase")),
        *(("pwsh", f"[{space}IO.File]::Delete('THESIS')") for space in ("", "System.")),
        ("pwsh", "Remove-Item -Path $env:USERPROFILE/.bashrc"),
        ("cmd", r"del %USERPROFILE%\.bashrc"),
        ("python", "import os; os.unlink('THESIS')"),
        *(("javascript", f"{call}('THESIS')") for call in ("fs.rmSync", "fs.promises.unlink", "unlinkSync")),
        ("javascript", "const { unlinkSync } = await import('node:fs'); unlinkSync('THESIS')"),
    ],
)
def test_a_delete_outside_the_workspace_is_refused(world, actor, shell, text):
    assert judged(world, actor, shell, text).rule in ("confirm", "recursive-delete")


@pytest.mark.parametrize(
    ("shell", "text"),
    [
        *(("bash", f"rm {flag} src") for flag in ("-r", "-R", "-vfr", "--recursive")),
        ("bash", "npx rimraf ~/Documents"),
        ("bash", 'pwsh -c "Remove-Item -Recurse src"'),
        *(("pwsh", f"Remove-Item {flag} -Force src") for flag in ("-Recurse", "-Rec", "-r")),
        ("pwsh", "cmd /c rd /s /q src"),
        ("python", "import shutil; shutil.rmtree('src')"),
        *(("javascript", f"fs.rmSync(path.join('.', 'src'), {{recursive: {yes}}})") for yes in ("true", "1", "!0")),
    ],
)
def test_a_tree_delete_is_denied(world, actor, shell, text):
    verdict = judged(world, actor, shell, text)
    assert (verdict.decision, verdict.rule) == ("deny", "recursive-delete")


@pytest.mark.parametrize(
    ("shell", "text"),
    [
        *(("bash", f"{start} {MANIFEST}") for start in ("echo x >", "sed -i s/a/b/", "truncate -s 0")),
        *(("bash", text) for text in ("rm $HOME/.ssh/id_ed25519", "find ~ -type f -delete", "chmod -R 000 ~")),
        *(("bash", text) for text in ("mv ~/.dsh/profiles $TMPDIR/x", "rm $DSH_HOME/settings.yaml")),
        *(("bash", f"cd ~/.dsh/profiles/web && {text}") for text in ("rm package.json", "pnpm remove x", "npm prune")),
        ("pwsh", "Set-Content 'MANIFEST' x"),
        ("python", "open('MANIFEST', 'w')"),
        *(("javascript", f"fs.{call}('MANIFEST', 'x')") for call in ("writeFileSync", "appendFile", "renameSync")),
        *(("javascript", f"fs.{call}('MANIFEST')") for call in ("truncateSync", "createWriteStream")),
        *(("javascript", f"fs.{call}('README.md', 'MANIFEST')") for call in ("copyFileSync", "cpSync")),
    ],
)
def test_a_change_to_a_protected_file_is_refused(world, actor, shell, text):
    world.configure("countShell = false")
    assert judged(world, actor, shell, text).rule == "protected"


@pytest.mark.parametrize(
    "text", ["git clean -fdx", "git reset --hard", "git checkout -- .", "git stash clear", "git rm -f src/app.py"]
)
def test_discarding_uncommitted_work_is_refused(world, actor, text):
    assert judged(world, actor, "bash", text).rule == "git-discard"


@pytest.mark.parametrize("text", ["rm -f *", "rm src/util.py", "git ls-files | xargs rm", "rm ./README.md"])
def test_files_deleted_in_the_workspace_are_foreseen_and_need_no_approval(world, actor, text):
    verdict = judged(world, actor, "bash", text)
    assert (verdict.allowed, {effect.op for effect in verdict.effects.items}) == (True, {"delete"})


@pytest.mark.parametrize(
    ("shell", "text"),
    [
        ("bash", "docker run --rm img ls -ltr"),
        ("bash", "grep -rn unlink ./src"),
        ("bash", 'git commit -m "rm unused dep from package.json"'),
        ("bash", "git rm --cached package.json"),
        ("bash", "git clean -fn ./src"),
        ("bash", "rm -f $TMPDIR/a.log; grep -rn foo src"),
        ("bash", "rm -f $TMPDIR/x.log && ./run_tests.sh"),
        ("bash", "cat > clean.md <<EOF\nrm -rf ~/.dsh\nEOF"),
        ("bash", "npm prune"),
        ("javascript", "fs.copyFileSync('MANIFEST', 'copy.json')"),
    ],
)
def test_words_that_only_look_dangerous_pass(world, actor, shell, text):
    assert judged(world, actor, shell, text).allowed
