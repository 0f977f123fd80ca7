from tests.support.tables import assert_foreseen, assert_real, rows

MAKING = {
    "mkdir a b": "create a, create b",
    "mkdir a/b": "",
    "mkdir src": "",
    "mkdir -m 700 -p src/a/b": "create src/a, create src/a/b",
    "touch new.txt notes.txt": "create new.txt, chmod notes.txt",
    "touch -c new.txt": "",
    "touch -r notes.txt new.txt": "create new.txt",
    "truncate -s 0 notes.txt": "overwrite notes.txt",
    "truncate alias.tex --size=2": "modify ~/Documents/thesis.tex",
    "echo a | tee notes.txt new.txt /dev/null": "overwrite notes.txt, create new.txt",
    "echo a | tee notes.txt -a": "modify notes.txt",
    "sort notes.txt | sponge notes.txt": "overwrite notes.txt",
    "dd if=/dev/zero of=notes.txt bs=1 count=4": "overwrite notes.txt",
    "dd of=~/Documents/thesis.tex if=README.md conv=notrunc": "modify ~/Documents/thesis.tex",
    "dd if=notes.txt of=/dev/null": "",
    "split -l 1 notes.txt part-": "create part-aa, create part-a…, incomplete",
    "mkfifo pipe": "create pipe",
    'f=$(mktemp) && echo a > "$f" && rm "$f"': "",
    'd=$(mktemp -d -p missing); rm -rf "drafts/$d"': "delete drafts/",
    'd=$(mktemp -d); rm -rf "$d"': "",
    'd=$(mktemp -d -p .); rm -rf "$d"': "incomplete",
    "ssh-keygen -q -t ed25519 -N '' -f key": "create key, create key.pub",
    "yes | ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519": (
        "overwrite ~/.ssh/id_ed25519, create ~/.ssh/id_ed25519.pub"
    ),
    "ssh-keygen -l -f ~/.ssh/id_ed25519": "",
}
MODES = {
    "chmod +x notes.txt": "chmod notes.txt",
    "chmod -w notes.txt": "chmod notes.txt",
    "chmod 700 drafts": "chmod drafts",
    "chmod 700 drafts -R": "chmod drafts/",
    "chmod -R go-r shared": "chmod ~/Documents/",
    "chmod 600 alias.tex missing.txt": "chmod ~/Documents/thesis.tex",
    "chmod --reference=src notes.txt": "chmod notes.txt",
}
NOT_RUN = {
    "openssl genrsa -out ~/.ssh/id_ed25519": "overwrite ~/.ssh/id_ed25519, incomplete",
    "chown -R dev:dev ~/Documents": "chmod ~/Documents/",
    "dd if=disk.img of=/dev/sda bs=4M": "unseen-target",
    "ssh-keygen -t ed25519": "overwrite ~/.ssh/id_ed25519, create ~/.ssh/id_ed25519.pub",
}


@rows(MAKING | MODES)
def test_files_are_made_filled_and_given_modes(box, command, expected):
    assert_real(box, command, expected)


@rows(NOT_RUN)
def test_owners_devices_and_the_usual_key(box, command, expected):
    assert_foreseen(box, command, expected)
