# The rules that have many jobs. The wildcard `id` starts with a job's fingerprint, by which it is looked up in the plan.

JOB_RULES = {
    "scan": "Read an archive through, to learn the size of its text. Later jobs read it as a stream.",
    "split": "Unpack an archive that is much of the input, so that all cores can share it.",
    "listing": "Write down a long list, such as the files of a bundle.",
    "download": "Fetch a model from the hub, choose among a folder's files, or store a rank file.",
    "transform": "Run the user's own function on the records of some parts.",
    "filtering": "Apply the filters to the documents of some parts.",
    "process": "Run a plugin's costly step on the records of some parts.",
    "gather": "Note what a plugin's corpus step needs to know of some parts.",
    "decide": "Make the decision of a plugin's corpus step.",
    "count": "Count the words of some parts.",
    "merge": "Add up the counts.",
    "train": "Learn a model from the counts.",
    "encode": "Tokenize some parts.",
    "test_items": "Index the n-grams of the test sets.",
    "screen": "Look for test items in the documents of some parts.",
    "hash": "Hash the documents of some parts.",
    "dedup": "Find the copies in one range of the hashes.",
    "survivors": "Note which records of some parts are left after tokenizing.",
    "minhash": "Make the MinHash signatures of the documents of some parts.",
    "near_match": "Find the documents that share a band, in one range of the keys.",
    "near_compare": "Compare the documents of some parts with their candidates.",
    "near_cluster": "Decide which near-copies are dropped.",
    "tally": "Count the tokens of each document of some parts, for a mixture.",
    "mix": "Decide how much of each source goes into the mixture.",
    "layout": "Note whether the messages of some parts have tools or further keys.",
    "shuffle": "Give the records of some parts random keys, and sort them.",
    "pack": "Write the shards of some parts in one format.",
}
LOCAL_RULES = ("listing", "download")  # Snakemake would submit these too if they had a group

for rule, description in JOB_RULES.items():

    rule:
        name:
            rule
        input:
            inputs_of(),
        output:
            outputs_of(rule),
        log:
            PATHS.log(rule),
        priority: int(rule == "pack")
        group:
            None if rule in LOCAL_RULES else submission_of
        localrule: rule in LOCAL_RULES
        conda:
            ENV
        threads: 1
        resources:
            **resources_of(),
        params:
            command=command_of(),
        shell:
            "{params.command}"

    SNAKEFILE.describe(rule, description)
