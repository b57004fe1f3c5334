"""The page of `mlc summary --html`, in Firefox."""

import re

import pytest
from browser import Page, firefox
from model_json import input_layer, layer, sequential
from page_models import MLP, RECURRENT, RESIDUAL, chain, read_plan, towers
from selenium.webdriver import ActionChains, Keys

CHOSEN = '[aria-selected="true"]'
UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20}


@pytest.fixture(scope="session")
def driver(root, tmp_path_factory):
    with firefox(root / "build/envs/browser", tmp_path_factory.mktemp("browser")) as started:
        yield started


@pytest.fixture
def show(driver, mlc, write_model, tmp_path):
    """Returns a model's Page, with its text `summary` and its `plan`."""

    def show_(model, *flags, **frame):
        summary = mlc("summary", write_model(model), "--html", "plan.html", *flags).stdout
        page = Page(driver, tmp_path / "plan.html", **frame)
        page.summary, page.plan = summary, read_plan(tmp_path / "plan.html")
        return page

    yield show_
    assert driver.execute_script("return errors") == []


def to_bytes(text):
    number, unit = re.search(r"([\d.]+) (B|KiB|MiB)", text).groups()
    return float(number) * UNITS[unit]


@pytest.mark.parametrize(
    ("model", "flags"),
    [
        (MLP, ["--freeze", "first"]),
        (RECURRENT, ["--replicas", 4, "--target", "cuda"]),
        (RESIDUAL, ["--replicas", 4, "--bucket-size", 0]),
        (chain(24, units=64), ["--batch-size", 512, "--memory-limit", "3MiB"]),
    ],
    ids=["frozen", "loops", "buckets", "limit"],
)
def test_the_figures_are_those_of_the_text(show, model, flags):
    page = show(model, *flags)
    wordings = {
        r"Parameters: +(\S+) \((.*)\)": r"Parameters \1 \2",
        r"Prediction: +(.*) a batch\nTraining step: +(.*?), in": r"Training step \2 \1 to predict",
        r", in (\S+ launches) \((.*)\)": r"Work \1 \2",
        r"Planned memory: (.*) \((.*) of w.*, (.*) of s": (
            r"Planned memory \1 \2 of state, \3 of arena"
        ),
        r"Memory limit: +(.*), met by repeating (.*) of": r"Memory limit \1 repeats \2",
        r"Exchanged: +(.*) a step, in (.*)": r"Exchanged \1 \2",
    }
    found = [(re.search(pattern, page.summary), words) for pattern, words in wordings.items()]
    assert page.texts("#figures > div") == [match.expand(words) for match, words in found if match]

    planned = page.plan["stateBytes"] + page.plan["arenaBytes"]
    assert sum(map(to_bytes, page.texts("#shares dd"))) == pytest.approx(planned, rel=0.05)
    if mid_step := re.search(r"In mid-step: +(.*), in (.*) that", page.summary):
        assert mid_step.expand(r"wait for \2, of \1") in page.text("#waiting")
    rows = [row for row in page.texts("#exchanges .row") if "Bucket" in row]
    buckets = re.findall(r"^(\d+) +sum +(\S+) +(.*)$", page.summary, re.MULTILINE)
    assert bool(rows) == ("--replicas" in flags) == page.find("#exchanges-panel").is_displayed()
    for row, (number, first, size) in zip(rows, buckets, strict=False):
        assert re.search(rf"Bucket {number} .*\(sum\) {first}\b.* {size}$", row)


def test_a_layer_leads_to_its_launches_and_tensors(show):
    page = show(RESIDUAL, "--replicas", 4)
    everything, painted = page.text("#schedule-scope"), page.pixels("activation")
    page.click("#layers .row", "norm2")
    assert page.text("#details").startswith("norm2 · BatchNormalization · (batch, 16, 16, 8) · 32")
    assert re.search(r"forward #\d+ .* backward #\d+ .* update #\d+ ", page.text("#details"))
    assert "Takes conv2 Feeds skip" in page.text("#details")
    assert all(row.startswith("norm2 ") for row in page.texts("#tensors .row"))
    assert any("norm2 gamma weight" in row for row in page.texts("#tensors .row"))
    assert sum("Mid-step" in row for row in page.texts("#exchanges .row")) == 2
    assert page.pixels("activation") < painted

    page.click("#schedule .row", "relu2")
    assert re.search(r"skip forward add; relu2 forward relu", page.text("#details"))
    assert [row.split()[0] for row in page.texts("#layers .related")] == ["norm2", "skip", "relu2"]
    page.click("#details button", "relu2 f32[")
    assert re.search(r"of relu2 · 64.0 KiB .* Written by #\d+ .* Read by #", page.text("#details"))
    assert page.focused() == "details"
    assert page.text("#schedule-scope") == everything
    assert page.pixels("activation") > 0.8 * painted


def test_a_nested_model_stands_for_its_layers(show):
    page = show(towers())
    rows = page.texts("#layers .row")
    assert sum("of 2 (batch, 5) Dense" in row for row in rows) == 2
    assert {row.split()[0] for row in rows if " output " in row} == {"kind", "loss"}
    assert page.run("return document.querySelectorAll('.edges circle').length") == 8
    assert page.find(".edges path").get_attribute("d").count("M") == 8
    page.click("#layers .row", "own")
    assert page.text("#details").startswith("own · Sequential · 21 parameters")
    assert {row.split()[0] for row in page.texts("#tensors .row")} == {"own/dense"}
    page.find("#show-all").click()
    assert page.texts(CHOSEN) == []


def test_the_chart_shows_the_peak_and_answers_a_click(show):
    page = show(RESIDUAL)
    buffers = page.plan["buffers"]
    in_use = [
        sum(
            b["tensor"]["bytes"]
            for b in buffers
            if b["first"] <= t <= b["last"] - b["isOverwritten"]
        )
        for t in range(len(page.plan["commands"]))
    ]
    assert to_bytes(page.text("#details")) == pytest.approx(max(in_use), rel=0.05)
    assert f"during #{in_use.index(max(in_use)) + 1} " in page.text("#details")
    assert min(page.pixels("activation"), page.pixels("gradient")) > 2000

    # Whatever is drawn in an activation's colour is one.
    x, y = page.run("""const pen = canvas.getContext("2d"), { width, height } = canvas;
        const pixels = new Uint32Array(pen.getImageData(0, 0, width, height).data.buffer);
        const color = getComputedStyle(document.body).getPropertyValue("--activation");
        const wanted = Number(`0xff${color.match(/\\w\\w/g).reverse().join("")}`);
        const at = pixels.findIndex((_, i) =>
            [0, -3, 3, -3 * width, 3 * width].every((step) => pixels[i + step] === wanted));
        return [at % width - width / 2, Math.floor(at / width) - height / 2]""")
    pointer = ActionChains(page.driver, duration=0)
    pointer.move_to_element_with_offset(page.find("#canvas"), x, y).click().perform()
    assert " · activation of " in page.text("#details")
    assert len(page.texts("#layers .related")) == 1


def test_the_keyboard_reaches_everything(show):
    page = show(MLP, "--replicas", 2)
    page.find("#search").send_keys("dense")
    assert page.text("#matches") == "1 of 3"
    page.press(Keys.ENTER, Keys.TAB, Keys.DOWN)
    assert page.focused() == "layers"
    assert page.text(f"#layers {CHOSEN}").startswith("head")
    active = page.find("#layers").get_attribute("aria-activedescendant")
    assert page.text(f"#{active}").startswith("head")

    page.press(Keys.ESCAPE, Keys.TAB, Keys.TAB, Keys.TAB, Keys.HOME, Keys.RIGHT)
    assert page.focused() == "chart"
    assert page.find("#chart").get_attribute("aria-valuetext").startswith("#2 ")
    assert page.text(f"#schedule {CHOSEN}").startswith("#2 ")
    page.press("+", Keys.END)
    assert page.run("return chart.scrollLeft") > 500
    page.press("-", Keys.TAB, Keys.TAB, Keys.ENTER)
    assert page.focused() == "details"

    page.press(Keys.ESCAPE, Keys.TAB)
    for name in ["schedule", "tensors", "exchanges"]:
        page.press(Keys.TAB)
        assert page.focused() == name
        page.press(Keys.DOWN)
        assert len(page.texts(f"#{name} {CHOSEN}")) == 1
    assert "start bucket 1" in page.text("#details")


def test_a_long_model_is_drawn_only_where_it_is_in_view(show):
    page = show(chain(400))
    page.find("#search").send_keys("d399")
    assert page.text(f"#layers {CHOSEN}").startswith("d399")
    assert page.find(f"#layers {CHOSEN}").is_displayed()
    assert page.run("return document.querySelectorAll('*').length") < 2000


@pytest.mark.parametrize(("scheme", "width"), [("light", 360), ("dark", 360), ("dark", 1000)])
def test_it_fits_its_window_and_its_text_stands_out(show, scheme, width):
    long = sequential(input_layer(4), layer("Dense", "a_long_name" * 20, units=2))
    page = show(long, "--replicas", 4, scheme=scheme, width=width)
    page.click("#layers .row", "a_long_name")
    assert page.run("const { scrollWidth, clientWidth } = document.documentElement;"
                    "return scrollWidth - clientWidth") == 0  # fmt: skip

    def luminance(tone):
        color = page.run(f"""const probe = document.body.appendChild(document.createElement("i"));
            probe.style.color = "var(--{tone})";
            return getComputedStyle(probe).color""")
        levels = [((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", color)]
        return 0.2126 * levels[0] + 0.7152 * levels[1] + 0.0722 * levels[2] + 0.05

    panel = luminance("panel")
    assert (panel < 0.2) == (scheme == "dark")
    for tone in ["text", "quiet", "accent", "forward", "backward", "update", "bucket", "blocking"]:
        darker, lighter = sorted([panel, luminance(tone)])
        assert lighter / darker >= 4.5, tone  # WCAG's least contrast for text.
    assert page.pixels("panel") > 1000


def test_names_stay_text_and_nothing_is_fetched(show):
    names = [
        "</script><script>document.title = 1</script>",
        "<!--<script>",
        "<img src=x onerror=\"document.title = 'x'\">",
        '*/ \\" ${a} `b` &amp; "@PLAN@"',
        "größe_層_שכבה_🙂",
        "__proto__",
    ]
    model = sequential(input_layer(4), *(layer("Dense", name, units=3) for name in names))
    model["config"]["name"] = "</title>" + names[0]
    page = show(model, "--replicas", 2)
    assert page.text("h1") == model["config"]["name"]
    assert page.texts("#layers b")[1:7] == names
    for name in names:
        page.click("#layers .row", name)
        assert page.text("#details").startswith(name)
        assert all(row.startswith(name) for row in page.texts("#tensors .row"))
    assert page.run("return document.title").startswith(model["config"]["name"])
    assert page.run("return [document.scripts.length, document.images.length]") == [2, 0]
    assert page.run("return performance.getEntriesByType('resource')") == []
    assert page.run(
        "return [...document.querySelectorAll('[src], [href]')].map((e) => e.href)"
    ) == ["data:,"]
