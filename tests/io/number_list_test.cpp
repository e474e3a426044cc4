#include <algorithm>
#include <cmath>

#include "data/defects.hpp"
#include "io/disk/text_file.hpp"
#include "io/lists/number_list.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace tomoprep::test {

TEST_CASE("an angle list reads the same however it was saved") {
  const std::string text = GENERATE(
      "-10.5\n0\n12.25\n", "-10.5\r\n0\r\n12.25", "-10.5\r0\r12.25\r",
      "\xef\xbb\xbf-10.5\n0\n12.25\n", "Sweep of 3 views\n\nangle\n-10.5\n\n0\n12.25\n\n",
      "# tube angle\n-10.5 # first\n0\n+12.25\n", "0 -10.5\n1 0\n2 12.25\n",
      "view,angle\n1,-10.5\n2,0\n3,12.25\n", "-10.5 0 12.25",
      "angle,note\n-10.5,fine\n0,not checked\n12.25,fine\n", "[-10.5, 0, 1.225e1]", "-10,5;0;12,25",
      "1;-10,5\n2;0,0\n3;12,25\n", "-10,5\n0\n12,25\n", "\u221210.5\u00b0\n0\u00b0\n12.25\u00b0\n",
      "-10.5 deg\n0 deg\n12.25 deg\n", "\"-10,5\"\n\"0\"\n\"12,25\"\n",
      "angle (deg),view\n-10.5,1\n0,2\n12.25,3\n", "n mAs theta\n7 2 -10.5\n8 2 0\n9 2 12.25\n",
      "-10.5,,\n0,,\n12.25,,\n,,\n", "-10.5\xb0\n0\xb0\n12.25\xb0",
      "# Dept. of Rad. Physics\n-10.5\n0\n12.25\n", "view,angle\n2,12.25\n0,-10.5\n1,0\n",
      "view,rotation,tilt\n0,-10.5,30\n1,0,30\n2,12.25,30\n",
      "FrameNumber,angle\n1,0\n0,-10.5\n2,12.25\n",
      "file,angle\np10.tif,12.25\np8.tif,-10.5\np9.tif,0\n",
      "# converted from radians\n-10.5\n0\n12.25\n",
      "   angle  mAs\n0  -10.5    2\n1      0    2\n2  12.25    2\n",
      "Frame No  Tube angle (deg)  Tube current\n1  -10.5  2\n2  0  2\n3  12.25  2\n",
      "Time Angle\n2024-03-01 10:00:00 -10.5\n2024-03-01 10:00:01 0\n2024-03-01 10:00:02 12.25\n",
      "2 12.25\n1 0\n0 -10.5\n", "Proj\tAngle(deg)\n1: -10.5\n2: 0\n3: 12.25\n",
      "detector tilt (rad),tube angle (deg)\n0.1,-10.5\n0,0\n0.2,12.25\n",
      "Scan 17 of 2024-03-01\nkV: 28\n3 views\n\nfile   theta  mAs\n------\na.tif  -10.5  2\n"
      "b.tif  0  2\nc.tif  12.25  2\n");
  CAPTURE(text);
  const Scratch folder;
  save_bytes(folder / "a", text);
  CHECK(parse_angles(read_text_file(folder / "a"), "a").degrees == std::vector{-10.5, 0.0, 12.25});
}

TEST_CASE("UTF-16 reads in either byte order") {
  using namespace std::string_literals;
  const std::string bytes = GENERATE("\xff\xfe\x12\x22\x37\0\n\0\x38\0"s,
                                     "\xfe\xff\x22\x12\0\x37\0\n\0\x38"s, "-\0\x37\0\n\0\x38\0"s);
  const Scratch folder;
  save_bytes(folder / "a", bytes);
  CHECK(parse_angles(read_text_file(folder / "a"), "a").degrees == std::vector{-7.0, 8.0});
}

TEST_CASE("a header gives the angles' unit") {
  CHECK(std::abs(parse_angles("theta (rad)\n3.14159265358979", "a").degrees[0] - 180) < 1e-9);
  for (const char* text :
       {"view,angle (rad),temperature (deg C)\n0,0.5,21\n1,1,21\n", "angle [mrad]\n500\n1000\n",
        "angleRad\n0.5\n1\n", "angle,unit\n0.5,rad\n1,rad\n", "angle (\u00b5rad)\n0\n1e6\n",
        "view;angle\n;rad\n0;0,5\n1;1\n"}) {
    CAPTURE(text);
    CHECK(std::abs(parse_angles(text, "a").degrees.at(1) - 57.29578) < 1e-5);
  }
  CHECK(parse_angles("angle_deg\n1\n", "a").has_unit);
  for (const char* text : {"Radiographs\n1\n", "Angles of 25 radiographs\n1\n"})
    CHECK_FALSE(parse_angles(text, "a").has_unit);
  CHECK(parse_angles("1 degree\n2 degrees\n", "a").degrees == std::vector{1.0, 2.0});
}

TEST_CASE("an angle list that is unclear is refused with its line") {
  CHECK_FAILS(DataError, "a.txt: line 3: '3x' is not a number",
              parse_angles("1\n2\n3x\n", "a.txt"));
  CHECK_FAILS(DataError, "line 2: 'nan'", parse_angles("1\nnan\n", "a"));
  CHECK_FAILS(DataError, "line 1: has 2 numbers", parse_angles("5 1\n7 2\n", "a"));
  CHECK_FAILS(DataError, "decimal comma", parse_angles("0,5\n1,5\n2,5\n", "a"));
  CHECK_FAILS(DataError, "line 1: '(12.5)' may be a negative", parse_angles("(12.5)\n0\n", "a"));
  CHECK_FAILS(DataError, "line 2: 'na'", parse_angles("1,5.5\n2,NA\n", "a"));
  CHECK_FAILS(DataError, "line 2: has no angle", parse_angles("view,angle\n1,\n2,\n", "a"));
  CHECK_FAILS(DataError, "which column", parse_angles("view,position,speed\n0,1,2\n1,2,2\n", "a"));
  CHECK_FAILS(DataError, "line 3: has the index of line 2",
              parse_angles("view,angle\n1,5.5\n1,6.5\n", "a"));
  CHECK_FAILS(DataError, "the same in every row",
              parse_angles("tilt;pos\n30;1\n30;2\n30;3\n", "a"));
  CHECK_FAILS(DataError, "a factor", parse_angles("angle [0.1 deg]\n5\n10\n", "a"));
  CHECK_FAILS(DataError, "thousands",
              parse_angles("angle (mdeg)\n\"-10,000\"\n0\n\"10,000\"\n", "a"));
  // A first row is no title for being mistyped or missing.
  for (const char* text : {"-1O.5\n0\n1\n", "l0.5\n0\n1\n", "NaN\n0\n1\n", "#N/A\n0\n1\n"})
    CHECK_FAILS(DataError, "line 1: ", parse_angles(text, "a"));
  CHECK_FAILS(DataError, "no angles", parse_angles("title\n", "a"));
}

TEST_CASE("a number that no angle could be is refused with its line") {
  for (const char* text : {"rad\n1\n1e308", "0\n1\n-1e39"})
    CHECK_FAILS(DataError, "a: line 3: ", parse_angles(text, "a"));
}

TEST_CASE("a pixel list is x and y unless its header says otherwise") {
  const std::string text =
      GENERATE("3 1\n0 2\n", "x,y\r\n3,1\r\n0,2\r\n3,1\r\n", "(3, 1)\n(0, 2)",
               "row col\n1 3\n2 0\n", "# y x\n1\t3\n2\t0", "y (px),x (px)\n1,3\n2,0\n",
               "line sample\n1 3\n2 0\n", "# 1-based\n4 2\n1 3\n", "x,y,bad\n3,1,1\n1,1,0\n0,2,1\n",
               "Panel 7\nid;Row;Column;kind\n1;1;3;hot\n2;2;0;dead\n");
  Mask expected({4, 3});
  expected(3, 1) = expected(0, 2) = 1;
  CHECK(parse_pixel_list(text, "a", {4, 3}) == expected);
  CHECK_FAILS(DataError, "line 2: x = 1, y = 3 is no pixel of frames of 4 x 3",
              parse_pixel_list("0 0\n1 3", "a", {4, 3}));
  CHECK_FAILS(DataError, "which column is x", parse_pixel_list("u,v\n0,1\n1,1\n", "a", {4, 3}));
  CHECK_FAILS(DataError, "a whole column",
              parse_pixel_list("type,x,y\npixel,1,1\ncolumn,2,0\n", "a", {4, 3}));
  CHECK_FAILS(DataError, "lists no pixels", parse_pixel_list("# none\n", "a", {4, 3}));
  CHECK_FAILS(DataError, "has 3 numbers", parse_pixel_list("0 0 1", "a", {4, 3}));
}

TEST_CASE("a real panel's defect list reads whole", "[data]") {
  const Path path = public_data() / "measured/panel-defects.txt";
  const Mask bad = parse_pixel_list(read_text_file(path), path, {2000, 2000});
  CHECK(std::ranges::count(bad.pixels, 1) == 9451);
}

}  // namespace tomoprep::test
