"""MIDI files, and the choice of the melody among tracks and staves."""

import itertools
import struct

import numpy as np
import pytest
import symusic

import melogram as mg
from test_formats import midi


def raw(*tracks, form=1, division=96):
    """A file from tracks written in hexadecimal."""
    chunks = [bytes.fromhex(track + "00ff2f00") for track in tracks]
    header = b"MThd" + struct.pack(">IHHH", 6, form, len(tracks), division)
    return header + b"".join(b"MTrk" + len(chunk).to_bytes(4) + chunk for chunk in chunks)


def played(path, *fields):
    return mg.notes(path, voice="all")[["pitch", *fields]].values.tolist()


def test_notes_and_seconds_agree_with_symusic(write):
    random, score = np.random.default_rng(0), symusic.Score(480)
    for low in (70, 40):
        score.tracks.append(symusic.Track(program=low))
        for time in np.cumsum(random.integers(200, 900, 200)).tolist():
            pitch, length = low + int(random.integers(12)), int(random.integers(1, 200))
            score.tracks[-1].notes.append(symusic.Note(time, length, pitch, 64))
    for time in range(3000, 90_000, 7001):
        score.tempos.append(symusic.Tempo(time, random.uniform(40, 200)))
    path = write("a.mid", score.dumps_midi())
    quarters, seconds = (symusic.Score(path, ttype=unit) for unit in ("quarter", "second"))
    expected = [
        [note.pitch, note.time, note.duration, timed.time]
        for one, other in zip(quarters.tracks, seconds.tracks, strict=True)
        for note, timed in zip(one.notes, other.notes, strict=True)
    ]
    np.testing.assert_allclose(played(path, "onset", "duration", "seconds"), expected, atol=1e-4)
    mg.save(mg.load(path)[0], again := path.with_name("again.mid"))
    np.testing.assert_allclose(played(again, "seconds"), played(path, "seconds"), atol=1e-3)


def test_smpte_time_is_in_seconds_whatever_the_tempo(write):
    notes = "00903c50 64803c00 00ff51030f4240 00903e50 64803e00 00904050 32804000"
    path = write("a.mid", raw(notes, division=0xE704))
    expected = [[60, 0, 2, 0], [62, 2, 1, 1], [64, 3, 0.5, 2]]
    assert played(path, "onset", "duration", "seconds") == expected


def test_channels_stay_apart_and_a_change_of_program_parts_nothing(write):
    notes = "00904850 60804800 00c005 00904a50 604a00 00912450 60812400"
    assert played(write("a.mid", raw(notes, form=0)), "voice") == [[72, 1], [74, 1], [36, 2]]


def test_each_track_of_format_2_is_a_piece(write):
    assert len(mg.load(write("a.mid", raw("00903c50 603c00", "00903e50 603e00", form=2)))) == 2


@pytest.mark.parametrize(
    ("notes", "expected", "warning"),
    [
        ("00803c00 00903c50 60903c50 60803c00", [[60, 1, 1]], "duration 0"),
        ("00903c50 603e50 603e00", [[60, 0, 2], [62, 1, 1]], "never released"),
        ("00e00070 00903c50 603c00", [[60, 0, 1]], "pitch bends"),
    ],
)
def test_repairs_are_warned_of(write, notes, expected, warning):
    with pytest.warns(mg.MelogramWarning, match=warning):
        assert played(write("a.mid", raw(notes)), "onset", "duration") == expected


def test_a_missing_release_does_not_lengthen_later_notes(write):
    path = write("a.mid", raw("00903c50 603c50 303c00 303c50 303c00"))
    assert played(path, "onset", "duration") == [[60, 0, 1], [60, 1, 0.5], [60, 2, 0.5]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (raw("00903c50 603c00")[:10], "cut short, within its header"),
        (raw("00903c50 603c00", "")[:-3], "cut short, in track 2 of 2"),
        (raw("003c50"), "track 1 has an invalid message"),
        (raw("00ff017f"), "track 1 breaks off"),
        (raw("", division=0), "no unit of time"),
        (raw("", form=7), "format 7"),
        (raw("00903c50 003c00"), "none of its notes has a length"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(write, content, cause):
    with pytest.raises(mg.ScoreError, match=cause):
        mg.load(write("a.mid", content))


TUNE = [67, 69, 71, 69, 67, 64, 62, 64]


def line(bars, shift=0, pitches=TUNE):
    """Eighth notes in some bars."""
    return [(4 * bar + at / 2, 0.5, it + shift) for bar in bars for at, it in enumerate(pitches)]


SUNG = line(bar for bar in range(4, 36) if bar % 4 != 3)
PIANO = [(beat, 1, pitch) for beat in range(160) for pitch in (48, 55, 64)]
FILLS = {
    "in the rests": line([*range(4), *range(7, 36, 4), *range(36, 40)], 12),
    "in snatches": line(range(4, 36, 4), 12),
    "one bar": line([9], 12),
    "arpeggios": line(range(40), 0, [72, 79, 84, 79, 88, 79, 84, 79]),
    "a pad": [(4 * bar, 4, pitch) for bar in range(40) for pitch in (76, 79, 84)],
}


def melody_of(write, *tracks, names=("", "", "", "")):
    named = ((notes, {"name": name}) for notes, name in zip(tracks, names, strict=False))
    found = mg.notes(write("a.mid", midi(*named)))
    return list(map(tuple, found[["onset", "duration", "pitch"]].values.tolist()))


@pytest.mark.parametrize("fill", FILLS)
def test_a_fill_is_not_the_melody(write, fill):
    assert melody_of(write, SUNG, FILLS[fill], PIANO) == SUNG
    if fill not in ("arpeggios", "a pad"):
        assert melody_of(write, PIANO, FILLS[fill], SUNG) == SUNG
        assert melody_of(write, FILLS[fill], SUNG, PIANO) == SUNG


@pytest.mark.parametrize("shift", [-3, 12])
def test_a_track_of_interludes_is_not_the_melody_in_any_order(write, shift):
    held = [(4 * bar, 4, 67 + shift) for bar in range(20, 36)]
    interludes = sorted(line([*range(4), *range(36, 40)], shift) + held)
    for tracks in itertools.permutations([SUNG, interludes, PIANO]):
        assert melody_of(write, *tracks) == SUNG


@pytest.mark.parametrize(
    ("names", "track"),
    [
        (("Flute", "MELODY"), 1),
        (("Backing Vocals", "LeadVox"), 1),
        (("Lead Guitar", "04_vocal"), 1),
        (("Tenor", "Lead"), 1),
        (("Counter-melody", "Mélodie"), 1),
        (("Flute", "Lead 1 (square)"), 0),
        (("Soprano", "Bass voice"), 0),
        (("Voice 1", "Voice 2"), 0),
    ],
)
def test_a_name_decides(write, names, track):
    tracks = [line(range(8), 12), line(range(8))]
    assert melody_of(write, *tracks, names=names) == tracks[track]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("bars", [range(12, 16), [0, 1, 2, 3, 12, 13, 14, 15]])
def test_a_top_voice_may_enter_late_or_rest(write, bars, order):
    voices = [line(bars, 7), line(range(16)), line(range(4, 16), -5), line(range(8, 16), -17)]
    assert melody_of(write, *voices[::order]) == voices[0]


@pytest.mark.parametrize("overlap", [0.05, 0.2, 0.3, 0.6])
def test_legato_loses_no_note(write, overlap):
    lengths = [1, 0.25, 0.25, 0.5, 2, 0.25, 0.25, 0.5] * 3
    onsets, pitches = np.cumsum([0, *lengths[:-1]]), [76, 74, 72, 71, 79, 67, 65, 64] * 3
    notes = [(at, it + overlap, p) for at, it, p in zip(onsets, lengths, pitches, strict=True)]
    assert [pitch for _, _, pitch in melody_of(write, notes)] == pitches


def test_the_voice_is_named_once_and_from_the_cache_too(cli, write, tmp_path):
    for name in "ab":
        write(f"{name}.mid", midi((FILLS["a pad"], {}), (SUNG, {"name": "Melody"})))
    for _ in range(2):
        (notice,) = cli("notes", tmp_path).err.splitlines()
        assert "voice 2 (Melody) in a and 1 more" in notice
    assert not cli("notes", tmp_path, "--quiet").err + cli("notes", tmp_path, "--voice", 1).err
