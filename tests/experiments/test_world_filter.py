import mazebench
from mazebench.experiments.spec import list_built_in_studies, read_study
from mazebench.experiments.world_filter import find_world_spec, restrict_to_world


def test_study_filtered_to_task_keeps_only_its_published_results():
    study = read_study(list_built_in_studies()["trex-stages"])
    world_spec = find_world_spec(study, mazebench.load("MiniGrid-DoorKey-6x6-v0").maze)
    filtered = restrict_to_world(study, world_spec)
    assert [world.name for world in filtered.worlds] == ["DoorKey"]
    assert [published.mean for published in filtered.published] == [
        (0.01,),
        (0.103,),
        (0.14,),
        (0.359,),
    ]
    assert len(filtered.claims) == 1


def test_world_absent_from_study_is_not_matched():
    study = read_study(list_built_in_studies()["trex-stages"])
    assert not any(
        find_world_spec(study, mazebench.load(name).maze) for name in ("two-ways", "highway")
    )
