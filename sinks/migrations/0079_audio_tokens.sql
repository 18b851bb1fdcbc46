ALTER TABLE runs ADD audio_input_tokens integer, ADD audio_output_tokens integer;
