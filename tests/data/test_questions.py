"""What a table leaves in doubt is asked about, and each answer gives the record that it says."""

import animals
import numpy as np
import pandas as pd
import pytest
import trained
from agents import Q
from helpers import run, task_from

import cogmaze
from cogmaze import CogmazeError
from cogmaze.data.subject import IRREGULAR


def trials(count=12, **columns):
    turns = {
        "choice": np.resize(["left", "right", "left"], count),
        "reward": np.resize([1, 0], count),
    }
    return pd.DataFrame(turns | columns)


def read(table, task="bandit", time_unit=None, **said):
    return cogmaze.read_visits(table, task, columns=said, time_unit=time_unit)


WHO, TWICE = np.repeat([7, 8], 6), np.tile(np.arange(1, 7), 2)
HIDDEN_SUBJECTS = {
    "trials restart": trials(trial=TWICE, who=WHO),
    "under any header": trials(Durchgang=TWICE, who=WHO),
    "interleaved": trials(trial=np.arange(12) // 2, who=np.resize([7, 8], 12)),
    "sessions restart": trials(session=(TWICE + 2) // 3, who=WHO),
    "the clock restarts": trials(time=10 * TWICE, who=WHO),
    "in blocks": trials(trial=(TWICE - 1) % 3, block=(TWICE + 2) // 3, who=WHO),
    "named as animals": trials(who=[f"Mouse {i}" for i in WHO]),
    "each in its own sessions": trials(session=np.arange(12) // 3, who=WHO),
    "each on its own date": trials(date=[f"2024-05-0{i}" for i in WHO], who=WHO),
    "on alternate days": trials(session=np.arange(12) // 3, who=(["K7"] * 3 + ["K8"] * 3) * 2),
    "named by codes": trials(who=[f"A{i}X" for i in WHO]),
}


@pytest.mark.parametrize("case", HIDDEN_SUBJECTS)
def test_a_column_left_over_may_be_the_subject(case):
    table = HIDDEN_SUBJECTS[case].assign(hand=np.resize(list("abbab"), 12))
    for said in ({}, {"fresh": ""}):
        with pytest.raises(CogmazeError, match='If that is it, pass --column "subject=who"'):
            read(table, **said)
    assert [each.n_routes for each in read(table, subject="who", fresh="")] == [6, 6]


def test_every_column_that_may_be_the_subject_is_named():
    with pytest.raises(CogmazeError, match=r'"subject=sex".* could also be "who"'):
        read(trials(trial=TWICE, sex=np.repeat(["f", "m"], 6), who=WHO))


def test_what_changes_between_one_animals_sessions_raises_no_question():
    day = np.arange(24) // 6
    others = {"age": 90 + day, "condition": day // 2, "box": day % 2, "gain": day / 4}
    others["session_id"] = 150628 + day
    table = trials(24, session=day, stimulus=np.resize(["S1", "S2"], 24), **others)
    assert len(read(table)) == 1


def test_advice_for_a_table_with_no_header_gives_the_columns_number(tmp_path):
    trials(trial=TWICE, who=WHO).to_csv(path := tmp_path / "log.csv", header=False, index=False)
    numbers = {"choice": "1", "reward": "2", "trial": "3"}
    with pytest.raises(CogmazeError, match='"subject=4"'):
        read(path, **numbers)
    assert len(read(path, **numbers, subject="4")) == 2


def test_doing_without_trial_numbers_does_not_merge_subjects():
    with pytest.raises(CogmazeError, match="subject=who"):
        read(HIDDEN_SUBJECTS["trials restart"], trial="")


def test_interleaved_rows_that_no_column_parts():
    table = HIDDEN_SUBJECTS["interleaved"].drop(columns="who")
    with pytest.raises(CogmazeError, match="same trial number as the row before"):
        read(table)
    assert read(table, subject="")["1"].n_routes == 12


@pytest.mark.parametrize("header", ["block", "Spiel"])
def test_trials_that_restart_under_a_block(header):
    table = trials(subject="a", trial=TWICE, **{header: WHO})
    with pytest.raises(CogmazeError, match=f'(?i)--column "fresh={header}".*--column fresh=\\.'):
        read(table)
    assert read(table, fresh=header)["a"].fresh.tolist() == [0] * 6 + [1] * 6
    assert not read(table, fresh="")["a"].fresh.any()


@pytest.mark.parametrize("header", ["block", "game"])
def test_blocks_that_are_called_sessions(header):
    table = trials(trial=TWICE, **{header: WHO})
    with pytest.raises(CogmazeError, match=f'"fresh={header}"'):
        read(table, session=header)
    (subject,) = read(table, session=header, fresh=header)
    assert subject.fresh.tolist() == subject.session.tolist() == [0] * 6 + [1] * 6


def test_a_block_does_not_excuse_rows_out_of_order():
    table = trials(subject="a", trial=[1, 2, 4, 3, 5, 6, *range(1, 7)], block=WHO)
    with pytest.raises(CogmazeError, match="row 3: the trial number goes down"):
        read(table, fresh="block")


@pytest.mark.parametrize("code", [-999, 99, 9, 250])
def test_a_reward_far_outside_the_others(code):
    table = trials(reward=[1, 0, 1, 1, code, 0, 1, 1, 0, 1, 0, 0])
    with pytest.raises(CogmazeError, match=f"row 4: the reward {code} is far outside"):
        read(table)
    assert read(table, reward_outlier="")["1"].reward[4] == code
    assert read(table, words=f"reward: {code}=0")["1"].reward[4] == 0
    assert (
        read(table.assign(choice=table["choice"].mask(table.index == 4, "?")))["1"].n_routes == 11
    )


@pytest.mark.parametrize(
    "amounts",
    [[1] * 11 + [10], [100, 50, -250, 100, -1150, 50] * 2, [1, 100] * 6, [0.01, *range(11)]],
)
def test_rewards_that_merely_differ(amounts):
    (subject,) = read(trials(reward=amounts), reward_total="")
    assert subject.reward * subject.reward_unit == pytest.approx(amounts)


def test_a_log_with_no_rewards_is_read_once_the_user_says_so():
    table = pd.DataFrame({"node": [127, 0, 1, 3, 1, 4]})
    for log in (table, table.assign(reward=None)):
        with pytest.raises(CogmazeError, match="no rewards at all, pass --column reward=\\."):
            read(log, "labyrinth")
        assert read(log, "labyrinth", reward="")["1"].reward.tolist() == [0] * 5


def test_screens_are_not_trials_but_missed_trials_are(tmp_path):
    (tmp_path / "log.csv").write_text(
        "intro.started,id,trial,choice,reward\n2.5,,,,\n,p,1,left,1\n,p,2,None,0\n,p,3,,\n"
        "60.5,p,,,\n,p,4,right,0\n"
    )
    for said in ({}, {"trial": ""}):
        (subject,) = read(tmp_path / "log.csv", subject="id", **said)
        assert subject.route.tolist() == [0, IRREGULAR, IRREGULAR, 1]
        assert subject.last_row.tolist() == [3, 4, 5, 7]
    shown = run("check", tmp_path / "log.csv", "--task", "bandit", "--column", "subject=id").out
    assert "a screen between trials: 2" in shown
    assert "missed_trials" in shown
    assert "irregular" not in shown


def test_an_option_may_be_called_none():
    task = task_from('trials.options = ["none", "some"]')
    assert read(trials(2, choice=["None", "some"]), task)["1"].route.tolist() == [0, 1]


def test_a_tables_words_are_mapped_to_the_tasks(tmp_path):
    table = pd.DataFrame(
        {"choice1": [1, 2, 0], "state2": [3.0, 2, None], "choice2": 1, "reward": 1}
    )
    table.to_csv(tmp_path / "log.csv", index=False)
    command = "check", tmp_path / "log.csv", "--task", "two-step"
    assert '"words=state2: 3.0=NAME, 2.0=NAME"' in run(*command).err
    words = ["state2: 2=B, 3=C", "choice1: 1=2, 2=1, 0=?"]
    assert run(*command, *(f"--column=words={each}" for each in words)).code == 0
    data = read(table, "two-step", words=words)
    names = [data.task.route_names[route] for route in data["1"].route]
    assert names == ["start-2-C", "C-C1", "start-1-B", "B-B1"]


def test_a_word_is_not_taken_for_a_name_that_it_only_resembles():
    with pytest.raises(CogmazeError, match="log of events") as error:
        read(trials(3, choice=["Left", "Pellet", "Right"]))
    assert "Did you mean" not in str(error.value)
    with pytest.raises(CogmazeError, match='Did you mean "right"'):
        read(trials(2, choice=["left", "rihgt"]))


def test_a_trial_with_one_open_option_is_forced():
    closed = ["none", "right", "none", "left"]
    (subject,) = read(trials(4, choice=["left"] * 3 + ["right"], closed=closed))
    assert subject.is_scored.tolist() == [True, False, True, False]
    visits = {"node": list("SESE"), "reward": 0, "closed": ["N", None, "N W", None]}
    assert read(pd.DataFrame(visits), "plus")["1"].is_scored.tolist() == [True, False]


def test_a_trial_tables_clock_gives_each_choice_its_times():
    table = trials(4, choice=["left", "?", "right", "left"], time=[10, 20, None, 45])
    data = read(table.assign(**{"RT (ms)": [500, None, 250, 2000]}))
    choices = cogmaze.fit(data, models=["Paths.DRL"], quick=True, jobs=1).by_choice("1")
    np.testing.assert_equal(choices["start_time"].to_numpy(), [10, np.nan, 45])
    np.testing.assert_equal(choices["end_time"].to_numpy(), [10.5, np.nan, 47])
    assert read(table)["1"].timing == "none"


def test_the_steps_of_a_trial_share_its_time():
    steps = {"choice1": [1, None, 2], "state2": "B", "choice2": 1, "reward": 1, "RT": [3, None, 6]}
    (subject,) = read(pd.DataFrame(steps | {"time": ["0:10", "0:20", "1:00"]}), "two-step")
    assert subject.start_time.tolist() == [10, 12, 60, 64]
    assert subject.end_time.tolist() == [12, 13, 64, 66]


@pytest.mark.parametrize("cells", [[0.6, 0.4, 0.9], ["am", "am", "pm"]])
def test_a_time_that_is_no_clock_is_refused_only_if_it_was_named(cells):
    data = read(trials(3, time=cells))
    assert np.isnan(data["1"].start_time).all()
    assert any("is not a clock" in note for note in data.notes)
    with pytest.raises(CogmazeError, match=r"runs backwards|is not a time"):
        read(trials(3, time=cells), time="time")


@pytest.mark.parametrize(
    ("columns", "said", "message"),
    [
        ({}, {"time_unit": "ms"}, "--time-unit would have no effect"),
        ({"RT": "0:01"}, {"time_unit": "ms"}, "--time-unit would have no effect"),
        ({}, {"file": "{subject}"}, "no file name"),
        ({}, {"words": "choice: 1=left"}, 'no column "choice" with any of the words 1'),
        ({}, {"words": "1=left"}, "write the column, and then"),
        ({}, {"fresh": "block"}, 'no column "block" to say where'),
        ({"block": None}, {"fresh": "block"}, "block is empty"),
        ({}, {"reward_outlier": "99"}, "takes no value"),
    ],
)
def test_an_option_is_used_or_refused(columns, said, message):
    with pytest.raises(CogmazeError, match=message):
        read(trials(**columns), **said)


def test_options_for_data_are_refused_without_data(tmp_path):
    done = run("simulate", "--model", "Paths.Q", "--time-unit", "ms", "--out", tmp_path / "a.csv")
    assert (done.code, "Give the data too" in done.err) == (1, True)


def clean_tables():
    for task in animals.PAY:
        yield (
            task,
            animals.cohort(lambda rng: Q(alpha=0.2, temperature=3), task, 2, sessions=3, routes=40),
        )
    yield "plus", trained.cohort(trained.plus, 2, "rat", learns="place", probes=True)
    yield "radial", trained.cohort(trained.radial, 2, "rat", remembers=True)
    yield "two-step", trained.cohort(trained.two_step, 2, "p", planning=0.5)
    yield "delayed-alternation", trained.cohort(trained.delayed_alternation, 2, "m", uses_sample=1)


def test_clean_tables_raise_no_question():
    for task, table in clean_tables():
        assert len(read(table, task)) == 2
        one = table[table["subject"] == table["subject"][0]]
        assert len(read(one.drop(columns=["subject", "simulated"]), task)) == 1


def test_free_exploration_by_nineteen_mice(shared):
    data = read(shared / "data/labyrinth-19/visits.csv", "labyrinth", reward="")
    assert len(data) == 19
    assert sum(len(s.route) + 1 + s.merged_repeats for s in data) == 289_678


def test_a_folder_s_readme_is_no_log(tmp_path):
    trials().to_csv(tmp_path / "m1_day1.csv", index=False)
    for name in ("README.txt", "about.md"):
        (tmp_path / name).write_text("Data\nThe choice and reward of mice.\n")
    data = read(tmp_path, file="{subject}_day{session}")
    assert data["m1"].n_routes == 12
    assert "README.txt" in data.notes[0]


@pytest.mark.parametrize("save", ["to_pickle", "to_feather", "to_stata", "npy"])
def test_binary_tables_that_are_not_read_are_named(tmp_path, save):
    path = tmp_path / "log.npy"
    if save == "npy":
        np.save(path, np.arange(12))
    else:
        getattr(trials(), save)(path)
    with pytest.raises(CogmazeError, match="a NumPy, pickle, Feather, Stata or SPSS file"):
        read(path)
