"""Made-up secrets, written in many notations. Any three of their letters give one away."""

import json
import re
import shlex
from urllib.parse import quote

PART_OF_A_SECRET = re.compile("[qzj]{3}")
NAMES = (
    "HF_TOKEN WANDB_API_KEY AWS_SECRET_ACCESS_KEY DB_PASS MYSQL_PWD password db.passwd apiKey "
    "api_keys tokens client_secret AZURE_AUTH GH_PAT oss_sk AccountKey passphrase credentials"
).split()
MARKS = [*" '\"\\,;&=#()[]{}@/:!$-_+", ", ", "' ", '" ', ": "]

# These can write any value.
QUOTED = [
    lambda name, value: f"{name}={shlex.quote(value)}",
    lambda name, value: f"export {name}={json.dumps(value)}; true",
    lambda name, value: f"tool --{name} {shlex.quote(value)} --lr 1",
    lambda name, value: f"tool {shlex.quote(f'--{name}={value}')}",
    lambda name, value: json.dumps({"a": 1, name: value, "b": "c"}),
    lambda name, value: json.dumps({name: {"first": value, "all": [value]}}),
    lambda name, value: json.dumps([{"name": name, "value": value}]),
    lambda name, value: repr({name: value}),
    lambda name, value: repr({name.encode(): value.encode()}),
    lambda name, value: repr([(name, value), ("a", "b")]),
    lambda name, value: repr(["tool", f"--{name}", value, "--lr", "1"]),
    lambda name, value: repr(["env", f"{name}={value}", "tool"]),
    lambda name, value: repr({"Authorization": f"Basic {value}"}),
    lambda name, value: f"Config({name}={value.encode()!r}, a=1)",
    lambda name, value: f"Config({name}=SecretStr({value!r}))",
    lambda name, value: f"Config({name}={[value, value]!r})",
    lambda name, value: f"connect(auth={('me', value)!r})",
    lambda name, value: f"login({value!r})",
    lambda name, value: f"set_password({value!r})",
    lambda name, value: f"{name}: str = f{value!r}",
    lambda name, value: f"os.environ[{name!r}] = {value!r}",
    lambda name, value: f"os.getenv({name!r}, {value!r})",
    lambda name, value: f"{name}: {json.dumps(value)}",
    lambda name, value: f"""{name}: '{value.replace("'", "''")}'""",
    lambda name, value: f"curl -u {shlex.quote(f'me:{value}')} x",
    lambda name, value: f"sshpass -p {shlex.quote(value)} true",
    lambda name, value: f"postgresql://me:{quote(value, safe='@/:!$')}@db.example/x",
    lambda name, value: f"https://b.example/x?a=1&X-Amz-Signature={quote(value)}&b=2",
    lambda name, value: f"https://hooks.example.org/services/T0/B0/{quote(value)}",
]
# These can write a value of letters and spaces.
PLAIN = [
    lambda name, value: f"{name}: {value}",
    lambda name, value: f"X-Api-Key: {value}",
    lambda name, value: f"Authorization: Bearer {value}",
    lambda name, value: f"Cookie: a={value}; b={value}",
    lambda name, value: f"Server=a;Uid=b;Pwd={value};Port=1",
    lambda name, value: f"<{name}>{value}</{name}>",
    lambda name, value: f"{name}=" + value.replace(" ", "\\ "),
]
LAYERS = [repr, json.dumps, lambda text: f"bash -c {shlex.quote(text)}"]


def secret(random, marks=MARKS):
    words = ["".join(random.choices("qzj", k=random.randint(4, 9))) for _ in range(3)]
    return "".join(word + random.choice(marks) for word in words[: random.randint(0, 2)]) + words[2]


def text_with_a_secret(random):
    notation = random.choice(QUOTED + PLAIN)
    text = notation(random.choice(NAMES), secret(random, MARKS if notation in QUOTED else " "))
    for layer in random.choices(LAYERS, k=random.randint(0, 2)):
        text = layer(text)
    return text


def words_with_a_secret(random):
    name, value = random.choice(NAMES), secret(random)
    option = random.choice([f"--{name}", "--data", "-u", "-p"])
    words = random.choice(
        [
            [option, value],
            [f"--{name}", f"--{value}"],
            [option, f"-{value}"],
            [f"--{name}={value}"],
            [f"-p{value}"],
            [f"{name}={value}"],
            ["wandb", "login", value],
            ["python", "-c", text_with_a_secret(random)],
            ["--config", text_with_a_secret(random)],
        ]
    )
    shells = [["bash", "-c"], ["sh", "-lc"], ["ssh", "node"], ["srun", "bash", "-c"]]
    for shell in random.choices(shells, k=random.randint(0, 3)):
        words = [*shell, shlex.join(["env", *words])]
    return words
