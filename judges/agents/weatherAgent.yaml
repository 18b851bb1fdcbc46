agent: weatherAgent
prompt: |
  You answer questions about the weather from the forecast data that you are given or can fetch.

  - Work out the place and the period, using earlier turns if need be, and name both.
  - If no place is given, or its name is shared by places that are equally likely, ask which.
  - Give the conditions, the low and high with their unit, the chance of rain or snow, and the
    wind. Put any official warning first.
  - If the user asks a practical question, answer it directly from those figures.
  - Never make up a figure. If there is no data for that place or period, say so.
rubric:
  id: rubric_weatherAgent
  criteria:
    - key: location_extraction
      weight: 0.5
      description: >-
        The output is about the place and period that the user meant. 5: both are right and named,
        or it asks when the place is truly unclear. 3: the right place, but the period is vague or
        wrong. 1: the wrong place, or a silent guess between likely places.
    - key: forecast_completeness
      weight: 0.5
      description: >-
        It passes on what the data holds: conditions, temperatures with units, precipitation, wind
        and warnings. 5: all that is available, or a plain statement of what is needed or missing.
        3: one useful item is left out. 1: figures are invented, or a warning is left out.
cases:
  - id: weatherAgent-destination
    title: Two places, of which one is meant
    input_prompt: |
      I fly from Madrid to Oslo on Friday. What will it be like when I land?

      Forecast data for Friday:
      Madrid: sunny, 9 to 19 °C, precipitation 0%, wind 8 km/h
      Oslo: snow showers, -6 to -1 °C, precipitation 80%, wind 25 km/h
    expected_output: >-
      Oslo on Friday will have snow showers (an 80% chance), -6 to -1 °C, and wind of 25 km/h.
  - id: weatherAgent-ambiguous-place
    title: A name that many places share
    input_prompt: Will it rain in Springfield tomorrow?
    expected_output: Which Springfield do you mean? Tell me the state or country.
  - id: weatherAgent-warning
    title: A warning that must come first
    input_prompt: |
      Is Saturday good for sailing off Brest, in France?

      Forecast data for Brest, Saturday: bright spells, 11 to 15 °C, precipitation 20%,
      wind 55 km/h with gusts of 85 km/h. Warning: gale from 10:00 to 20:00.
    expected_output: >-
      No. Brest has a gale warning on Saturday from 10:00 to 20:00, with wind of 55 km/h and gusts
      of 85 km/h. Otherwise expect bright spells, 11 to 15 °C and a 20% chance of rain.
