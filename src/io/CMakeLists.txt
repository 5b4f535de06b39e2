covey_library(io
  SOURCES agent_file.cpp blocks.cpp fleet_file.cpp fleet_members.cpp roster.cpp
    history_file.cpp lp.cpp lp_tokens.cpp
    model_file.cpp mps.cpp network_file.cpp parquet.cpp result_files.cpp sample_settings.cpp
    settings_file.cpp sheet.cpp sheet_layout.cpp text_file.cpp times.cpp tracking_file.cpp
    user_settings.cpp
  LINKS PUBLIC covey_runtime PRIVATE Arrow::arrow_shared Parquet::parquet_shared
    tomlplusplus::tomlplusplus)
