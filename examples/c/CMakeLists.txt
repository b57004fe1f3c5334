cmake_minimum_required(VERSION 3.20)
project(train_circle C)

find_package(mlc 0.1 REQUIRED)

set(training --optimizer "Adam(learning_rate=0.02)" --loss binary_crossentropy --metrics accuracy)
mlc_add_model(circle circle.json ${training})
mlc_add_model(circle_x4 circle.json ${training} --replicas 4)

add_executable(train_circle train_circle.c)
target_link_libraries(train_circle PRIVATE circle circle_x4)
