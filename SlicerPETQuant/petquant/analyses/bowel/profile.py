"""A harmonisation profile: the post-filter that each of a site's scanners is brought to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from petquant.errors import InputError, NeedsInput
from petquant.files import Format, StrPath, read_stored, write_text
from petquant.imaging.pet import Pet
from petquant.imaging.post_filter import PostFilter
from petquant.imaging.refilter import refilter
from petquant.imaging.scanner import POST_FILTER, Scanner, post_filter_of
from petquant.result import Finding

PROFILE_FORMAT = Format("petquant-harmonisation-profile", 1)
HARMONISED = "Harmonised by"


@dataclass(frozen=True)
class ProfileEntry:
    name: str
    scanner: Scanner
    phantom_filter: PostFilter
    target_filter: PostFilter

    def fits(self, scanner: Scanner) -> bool:
        return not (self.scanner.is_other_machine(scanner) or self.scanner.is_other_reconstruction(scanner))


@dataclass(frozen=True)
class Profile:
    entries: Sequence[ProfileEntry]
    created: str

    def entry_for(self, scanner: Scanner, name: str | None = None) -> ProfileEntry:
        names = "; ".join(entry.name for entry in self.entries)
        if name:
            found = [entry for entry in self.entries if entry.name.casefold() == name.casefold()]
            if not found:
                raise InputError(f"The profile has no scanner {name}. It has: {names}.")
            return found[0]
        found = [entry for entry in self.entries if scanner.model and entry.scanner.model and entry.fits(scanner)]
        if len(found) != 1:
            source = f"{scanner.name} {scanner.reconstruction}".strip() or "an unknown scanner"
            raise NeedsInput(
                f"This scan is from {source}, which {len(found) or 'none'} of the profile's scanners fit. "
                f"Say which it is (--scanner): {names}."
            )
        return found[0]

    def to_json(self) -> str:
        return PROFILE_FORMAT.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> Profile:
        with PROFILE_FORMAT.loads(text) as stored:
            entries = [
                ProfileEntry(
                    str(entry["name"]),
                    Scanner(**{key: str(value) for key, value in entry["scanner"].items()}),
                    PostFilter(**entry["phantom_filter"]),
                    PostFilter(**entry["target_filter"]),
                )
                for entry in stored["entries"]
            ]
            return cls(tuple(entries), str(stored["created"]))


def save_profile(profile: Profile, path: StrPath, overwrite: bool = False) -> None:
    write_text(path, profile.to_json(), overwrite)


def load_profile(path: StrPath) -> Profile:
    return read_stored(path, Profile.from_json)


def harmonise(
    pet: Pet, profile: Profile, scanner: str | None = None, post_filter: PostFilter | str | float | None = None
) -> Pet:
    """The scan with its scanner's filter from the profile. Give what its header does not say."""
    source, notes = Scanner.of(pet.header), []
    entry = profile.entry_for(source, scanner)
    if not entry.fits(source):
        text = f"Harmonised as {entry.name}, on the user's word: the header names another scanner or reconstruction."
        notes.append(Finding("scanner-asserted", text))
    if post_filter is None and post_filter_of(pet.header) is None:
        post_filter = entry.phantom_filter
        text = f"The header names no post-filter, so that of the phantom scan was assumed: {post_filter}."
        notes.append(Finding("post-filter-assumed", text))
    done = with_post_filter(pet, entry.target_filter, post_filter)
    tags = {**done.header.tags, HARMONISED: f"the profile of {profile.created}"}
    return replace(done, header=replace(done.header, tags=tags, findings=(*done.header.findings, *notes)))


def with_post_filter(pet: Pet, new: PostFilter | str | float, old: PostFilter | str | float | None = None) -> Pet:
    """The scan as if reconstructed with another post-filter. `old` replaces the one that its header names."""
    before, after = post_filter_of(pet.header) if old is None else PostFilter.parse(old), PostFilter.parse(new)
    if before is None:
        raise NeedsInput("The header names no post-filter that can be undone. State it (--post-filter).")
    if before != post_filter_of(pet.header) and any(finding.code == "refiltered" for finding in pet.header.findings):
        raise InputError(f"This scan was already refiltered, to {post_filter_of(pet.header)}. Leave out its filter.")
    notes = [] if before == after else [Finding("refiltered", f"Refiltered from {before} to {after}.")]
    tags = {key: text for key, text in pet.header.tags.items() if key != HARMONISED} | {POST_FILTER: str(after)}
    header = replace(pet.header, tags=tags, findings=(*pet.header.findings, *notes))
    return replace(pet, array=refilter(pet.array, pet.grid, before, after), header=header)
