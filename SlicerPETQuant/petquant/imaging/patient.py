"""Telling whether two scans are of one patient, without keeping who that is."""

from hashlib import sha256

from petquant.errors import InputError
from petquant.imaging.pet import Pet
from petquant.imaging.pet_header import PetHeader
from petquant.imaging.volume import Volume

_HEX_DIGITS = 4


def patient_check(patient_id: str, name: str, birth_date: str) -> str:
    """A check number, too short to be turned back into an ID. Two patients share one once in 65,536 times.

    The name counts only where there is no ID, as it is spelled in many ways.
    """
    who = patient_id.strip().casefold() or "".join(filter(str.isalnum, name.casefold()))
    return sha256(f"{who}\\{birth_date}".encode()).hexdigest()[:_HEX_DIGITS] if who else ""


def same_patient(first: PetHeader, second: PetHeader) -> bool | None:
    """None if the headers cannot tell."""
    if {first.inputs.sex, second.inputs.sex} == {"M", "F"}:
        return False
    return first.patient_check == second.patient_check if first.patient_check and second.patient_check else None


def require_one_patient(pet: Pet, ct: Volume) -> None:
    if ct.patient_check and pet.header.patient_check not in ("", ct.patient_check):
        raise InputError("The PET and the CT are of different patients: their IDs or birth dates differ.")
