"""The protobuf messages of a SentencePiece model file.

The module that sentencepiece generates for them runs only with a protobuf as new as the one that it was built with.
These classes are built at import, so they work with whichever protobuf is installed.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_PACKAGE = "sentencepiece"

_ENUMS = {
    "Piece.Type": {"NORMAL": 1, "UNKNOWN": 2, "CONTROL": 3, "USER_DEFINED": 4, "UNUSED": 5, "BYTE": 6},
    "TrainerSpec.ModelType": {"UNIGRAM": 1, "BPE": 2, "WORD": 3, "CHAR": 4},
}
# Each field has its number, name and type, and perhaps a default. A type that ends in [] is repeated.
_MESSAGES: dict[str, list[tuple[int, str, str] | tuple[int, str, str, str]]] = {
    "ModelProto": [
        (1, "pieces", "Piece[]"),
        (2, "trainer_spec", "TrainerSpec"),
        (3, "normalizer_spec", "NormalizerSpec"),
        (5, "denormalizer_spec", "NormalizerSpec"),
    ],
    "Piece": [(1, "piece", "string"), (2, "score", "float"), (3, "type", "Piece.Type")],
    "NormalizerSpec": [
        (1, "name", "string"),
        (2, "precompiled_charsmap", "bytes"),
        (3, "add_dummy_prefix", "bool", "true"),
        (4, "remove_extra_whitespaces", "bool", "true"),
        (5, "escape_whitespaces", "bool", "true"),
        (6, "normalization_rule_tsv", "string"),
    ],
    "TrainerSpec": [
        (1, "input", "string[]"),
        (2, "model_prefix", "string"),
        (3, "model_type", "TrainerSpec.ModelType"),
        (4, "vocab_size", "int32", "8000"),
        (5, "accept_language", "string[]"),
        (6, "self_test_sample_size", "int32"),
        (7, "input_format", "string"),
        (10, "character_coverage", "float", "0.9995"),
        (11, "input_sentence_size", "uint64"),
        (12, "mining_sentence_size", "int32"),
        (13, "training_sentence_size", "int32"),
        (14, "seed_sentencepiece_size", "int32", "1000000"),
        (15, "shrinking_factor", "float", "0.75"),
        (16, "num_threads", "int32", "16"),
        (17, "num_sub_iterations", "int32", "2"),
        (18, "max_sentence_length", "int32", "4192"),
        (19, "shuffle_input_sentence", "bool", "true"),
        (20, "max_sentencepiece_length", "int32", "16"),
        (21, "split_by_unicode_script", "bool", "true"),
        (22, "split_by_whitespace", "bool", "true"),
        (23, "split_by_number", "bool", "true"),
        (24, "treat_whitespace_as_suffix", "bool"),
        (25, "split_digits", "bool"),
        (26, "allow_whitespace_only_pieces", "bool"),
        (30, "control_symbols", "string[]"),
        (31, "user_defined_symbols", "string[]"),
        (32, "vocabulary_output_piece_score", "bool", "true"),
        (33, "hard_vocab_limit", "bool", "true"),
        (34, "use_all_vocab", "bool"),
        (35, "byte_fallback", "bool"),
        (36, "required_chars", "string"),
        (40, "unk_id", "int32"),
        (41, "bos_id", "int32", "1"),
        (42, "eos_id", "int32", "2"),
        (43, "pad_id", "int32", "-1"),
        (44, "unk_surface", "string", " \u2047 "),
        (45, "unk_piece", "string", "<unk>"),
        (46, "bos_piece", "string", "<s>"),
        (47, "eos_piece", "string", "</s>"),
        (48, "pad_piece", "string", "<pad>"),
        (49, "train_extremely_large_corpus", "bool"),
        (50, "enable_differential_privacy", "bool"),
        (51, "differential_privacy_noise_level", "float"),
        (52, "differential_privacy_clipping_threshold", "uint64"),
        (53, "pretokenization_delimiter", "string"),
        (54, "seed_sentencepieces_file", "string"),
        (55, "auto_character_coverage", "bool"),
    ],
}


def _field(number: int, name: str, kind: str, default: str | None = None) -> _Field:
    label = _Field.LABEL_REPEATED if kind.endswith("[]") else _Field.LABEL_OPTIONAL
    field = _Field(number=number, name=name, label=label, default_value=default)
    kind = kind.removesuffix("[]")
    if kind in _ENUMS or kind in _MESSAGES:
        field.type = _Field.TYPE_ENUM if kind in _ENUMS else _Field.TYPE_MESSAGE
        field.type_name = f".{_PACKAGE}.{kind}"
    else:
        field.type = getattr(_Field, f"TYPE_{kind.upper()}")
    return field


def _classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="model.proto", package=_PACKAGE)
    messages = {
        name: file.message_type.add(name=name, field=[_field(*field) for field in fields])
        for name, fields in _MESSAGES.items()
    }
    for path, values in _ENUMS.items():
        message, name = path.split(".")
        enum = messages[message].enum_type.add(name=name)
        for value, number in values.items():
            enum.value.add(name=value, number=number)
    pool = descriptor_pool.DescriptorPool()  # Our own, since sentencepiece and transformers register the same names.
    pool.Add(file)
    return {
        name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"{_PACKAGE}.{name}")) for name in messages
    }


ModelProto, Piece, NormalizerSpec, TrainerSpec = _classes().values()
