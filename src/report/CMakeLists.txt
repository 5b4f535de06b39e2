covey_library(report
  SOURCES digest.cpp json.cpp render.cpp result_folder.cpp staging.cpp words.cpp
  LINKS PUBLIC covey_runtime PRIVATE nlohmann_json::nlohmann_json)
