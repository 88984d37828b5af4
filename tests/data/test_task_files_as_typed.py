import pytest
from helpers import task_from

from cogmaze import CogmazeError, load_task

Y_MAZE = load_task("ymaze").text
ZONES = 'base = "tmaze"\n[zones]\n'


def test_a_file_may_add_to_a_built_in_task():
    task = task_from(
        'base\xa0= "TMaze"\nepisode = "route"\n[zones]\nlf = { center = [1, 2], radius = 3 }'
    )
    assert task.route_names == load_task("tmaze").route_names
    assert (task.episode, task.zones["LF"].centre) == ("route", (1, 2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('base = "tmace"', 'Did you mean "tmaze"'),
        ("base = “tmaze”", "line 1.*straight quotes"),
        ("feeders = [LF, RF]", "Put text in quotes"),
        ('```toml\nbase = "tmaze"\n```', "Remove the ``` lines"),
        ("[simulation]\nedge_duration = 1,5", "decimals with a point"),
        ('base = "tmaze"\n[simulation]\nepisode = "route"', "Move it above the first"),
        (Y_MAZE.replace('cue = "light"', 'cue = "Light"'), "Spell it alike"),
        (Y_MAZE.replace('light = "left"', 'light = "lfet"'), "not among the cues"),
        (ZONES + "A = { centre = [0, 0], radus = 1 }", 'Did you mean "radius"'),
        (ZONES + "A = { centre = [0, 0] }", "zones.A: give either a centre and a radius"),
        (ZONES + "A = { polygon = [[0, 0], [1, 1], [1, 0], [0, 1]] }", "crosses itself"),
    ],
)
def test_a_slip_is_named(text, message):
    with pytest.raises(CogmazeError, match=message):
        task_from(text)
