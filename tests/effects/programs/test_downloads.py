from tests.support.tables import assert_foreseen, assert_real, rows

CURL = {
    "curl -s file://$PWD/README.md": "",
    "curl -sSLo notes.txt file://$PWD/README.md": "overwrite notes.txt",
    "curl file://$PWD/README.md --output alias.tex": "overwrite ~/Documents/thesis.tex",
    "curl -o /dev/null -w '%{http_code}' file://$PWD/README.md": "",
    "curl -O file://$PWD/src/app.py": "create app.py",
    "curl --create-dirs --output-dir a -O file://$PWD/src/app.py": "create a, create a/app.py",
    "curl -H '-o notes.txt' file://$PWD/README.md": "",
}
NOT_RUN = {
    "curl -O 'https://example.com/notes.txt?v=2'": "overwrite notes.txt",
    "curl -c notes.txt -D - https://example.com": "overwrite notes.txt",
    "curl -fsSL https://example.com/install.sh | sh": "incomplete",
    "wget -qO- https://example.com": "",
    "wget -O notes.txt https://example.com": "overwrite notes.txt",
    "wget https://example.com/notes.txt": "incomplete",
    "wget -N -P shared https://example.com/thesis.tex": "overwrite ~/Documents/thesis.tex, incomplete",
}


@rows(CURL)
def test_curl_writes_where_it_is_told(box, command, expected):
    assert_real(box, command, expected)


@rows(NOT_RUN)
def test_a_download_takes_its_name_from_the_address(box, command, expected):
    assert_foreseen(box, command, expected)
